import { useEffect, useState } from "preact/hooks";
import { counted, grouped, roughly, visible } from "../format";
import { Awaiting, Meter, Trouble, Working } from "../parts/controls";
import type { CompareState, Outcome, Pair, WorkAction } from "../protocol";
import { useLane } from "../requests";
import { useRemembered, useStore } from "../state/store";
import { CompareDetail } from "./CompareDetail";
import { CompareRows } from "./CompareRows";
import { pairOf, SidePicker } from "./CompareSides";
import { OtherInspector } from "./Inspector";

const ACTIONS = {
  working: ["stop", "Stop"],
  paused: ["resume", "Resume"],
  resting: ["all", "Scan all"],
} as const;

export function Compare() {
  const store = useStore();
  const pair = pairOf(store);
  const other = store.panels.otherRecord.value;
  if (other)
    return (
      <div class="records">
        <OtherInspector address={other} />
      </div>
    );
  return (
    <section class="compare" aria-label="Compare">
      {pair ? (
        <>
          <div class="bar">
            <SidePicker pair={pair} at={0} />
            <span class="muted">against</span>
            <SidePicker pair={pair} at={1} />
          </div>
          <Comparison key={JSON.stringify([pair, store.kernel.dataVersion.value])} pair={pair} />
        </>
      ) : (
        <NothingToCompare />
      )}
    </section>
  );
}

/** Asks for slices of the comparison for as long as it has work to do. */
function useComparing(pair: Pair) {
  const lane = useLane();
  const [reply, setReply] = useState<Outcome<CompareState>>({});
  const work = (action?: WorkAction) =>
    lane.ask("compare", { pair, action }, (heard, isLatest) => {
      if (!heard.error?.isStale) setReply(heard);
      if (isLatest && heard.result?.state === "working") work();
    });
  // "Scan all" in the header lifts this budget too.
  const { hasBudget } = useStore().status;
  useEffect(() => work(), [hasBudget]);
  return { ...reply, work };
}

function Comparison({ pair }: { pair: Pair }) {
  const { result, error, work } = useComparing(pair);
  const open = useRemembered("open row of the comparison", "", JSON.stringify(pair));
  const column = open.value;
  const setColumn = (id: string) => {
    open.value = id;
  };
  if (error) return <Trouble error={error} retry={error.span ? undefined : () => work()} />;
  if (!result) return <Awaiting />;
  const { summary, state } = result;
  const [action, label] = state === "complete" ? [] : ACTIONS[state];
  const button = action && (
    <button type="button" class="link" onClick={() => work(action)}>
      {label}
    </button>
  );
  if (!summary) {
    return (
      <div class="placeholder">
        <Working doing="Comparing" progress={result.progress}>
          {button}
        </Working>
      </div>
    );
  }
  const revision = summary.counts.join();
  return (
    <>
      <div class="verdict">
        <p>
          <b>
            {summary.verdict}
            {action && " so far"}
          </b>
          {summary.sharing.map(([text, isFinding]) => (
            <span key={text} class={isFinding ? "shared" : "muted"}>
              {visible(text)}
            </span>
          ))}
        </p>
        <span class="working" role="status">
          <span class="muted">{coverage(result, summary.counts)}</span>
          {state === "working" && <Meter share={result.progress} />}
          {button}
        </span>
      </div>
      <CompareRows {...{ pair, summary, revision, column, setColumn }} />
      {column && (
        <CompareDetail
          key={column}
          {...{ pair, summary, revision, column }}
          onClose={() => setColumn("")}
        />
      )}
    </>
  );
}

function coverage({ state, total, isExact }: CompareState, [first, second]: number[]): string {
  const read = `${grouped(first ?? 0)} and ${counted(second ?? 0, "record")}`;
  if (state === "complete") return `all ${read}`;
  return `${read} of ${isExact ? grouped(total) : roughly(total)}`;
}

function NothingToCompare() {
  return (
    <div class="nothing">
      <b>There is nothing to compare these records with yet.</b>
      <dl>
        <dt>Part of it against the rest</dt>
        <dd>Type a filter above.</dd>
        <dt>Against another dataset</dt>
        <dd>
          <code>TFRView(path, compare=other_path)</code>
        </dd>
        <dt>Two splits, or two files</dt>
        <dd>
          Open their folder: <code>TFRView("data/")</code>
        </dd>
      </dl>
    </div>
  );
}
