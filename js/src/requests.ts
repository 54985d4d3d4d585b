/** Hooks through which a panel asks the kernel. */

import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { Lane, type Requester } from "./channel";
import type { Args, Op, Outcome, Result } from "./protocol";
import { useRemembered, useStore } from "./state/store";

/** Whether the panels inside show the dataset that was given as `compare`. */
export const IsOtherContext = createContext(false);

export function useRequester(): Requester {
  const { channel } = useStore().kernel;
  return useContext(IsOtherContext) ? channel.other : channel;
}

export function useLane(): Lane {
  const requester = useRequester();
  const lane = useMemo(() => new Lane(requester), [requester]);
  useEffect(() => () => lane.cancel(), [lane]);
  return lane;
}

interface Heard<O extends Op> extends Outcome<Result<O>> {
  /** The arguments that the result or the error answers. */
  args?: Args<O>;
  key?: string;
}

/**
 * The latest reply. Until that for these arguments and this version of the data comes, it is the
 * one before, and `isCurrent` is false: show it as outdated. Null asks nothing. A change of
 * `revision` asks again for what may have grown, and outdates nothing.
 */
export function useReply<O extends Op>(op: O, args: Args<O> | null, revision: unknown = "") {
  const lane = useLane();
  const version = useStore().kernel.dataVersion.value;
  const key = JSON.stringify([args, version, useContext(IsOtherContext)]);
  // A tab that is opened again shows at once what it showed before.
  const last = useRemembered<Heard<O>>(`reply to ${op}`, {});
  const [heard, setHeard] = useState<Heard<O>>(last.peek().key === key ? last.peek() : {});
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (!args) return lane.cancel();
    lane.ask(op, args, ({ result, error, pending }) => {
      if (pending || error?.isStale) return setHeard((old) => ({ ...old, pending }));
      last.value = { result, error, args, key };
      setHeard(last.peek());
    });
  }, [lane, op, key, JSON.stringify(revision), round]);
  return { ...heard, isCurrent: heard.key === key, again: () => setRound((old) => old + 1) };
}

/** The class that dims what no longer answers the user's request, unless it soon does. */
export const outdatedUnless = (isCurrent: boolean) => (isCurrent ? "" : "outdated");
