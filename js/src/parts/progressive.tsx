/** For panels that fill in while a job in the kernel goes on. */

import { useEffect } from "preact/hooks";
import type { Args, Coverage, Op, Result } from "../protocol";
import { useReply } from "../requests";
import { useStore } from "../state/store";
import { Meter } from "./controls";

/** Like `useReply`, and asks again for as long as the reply says that its job is working. */
export function useProgressive<O extends Op>(
  op: O,
  args: Args<O>,
  coverageOf: (result: Result<O>) => Coverage | null,
  revision: unknown = "",
) {
  const { isResting, isPaused, hasBudget } = useStore().status;
  const reply = useReply(op, args, [revision, isResting, isPaused, hasBudget]);
  useEffect(() => {
    if (reply.isCurrent && reply.result && coverageOf(reply.result)?.isWorking) reply.again();
  }, [reply.result]);
  return reply;
}

export function Covered({ coverage }: { coverage: Coverage }) {
  const { scan } = useStore();
  const { text, isComplete, isWorking, progress } = coverage;
  return (
    <span class="covered">
      {text}
      {!isComplete && <Meter share={progress} />}
      {!isComplete && !isWorking && (
        <button type="button" class="link" onClick={() => scan.act("all")}>
          Scan all
        </button>
      )}
    </span>
  );
}
