import { useEffect, useState } from "preact/hooks";
import { visible } from "../format";
import { onKeys, useVirtualScroll } from "../hooks";
import { Trouble } from "../parts/controls";
import type { CompareRow, CompareSummary, Pair } from "../protocol";
import { outdatedUnless, useReply } from "../requests";
import { useRemembered } from "../state/store";
import { CompareChart } from "./CompareChart";

const ROW_HEIGHT = 54;
const PAGE = 20;

/** One row a feature, the most different first. Only those near the view are fetched. */
export function CompareRows(props: {
  pair: Pair;
  summary: CompareSummary;
  revision: string;
  column: string;
  setColumn: (id: string) => void;
}) {
  const { pair, summary, column, setColumn } = props;
  const typed = useRemembered("search in the comparison", "");
  const search = typed.value;
  const [total, setTotal] = useState(0);
  const scroll = useVirtualScroll({
    name: "comparison",
    validFor: JSON.stringify([pair, search]),
    count: total,
    itemHeight: ROW_HEIGHT,
  });
  const start = Math.max(0, PAGE * Math.floor(scroll.first / PAGE) - PAGE / 2);
  const count = 2 * PAGE + PAGE * Math.ceil(scroll.perPage / PAGE);
  const { result, error, isCurrent } = useReply(
    "compareRows",
    { pair, search, start, count },
    props.revision,
  );
  useEffect(() => setTotal(result?.total ?? 0), [result?.total]);
  const rows = (result?.rows ?? []).map((row, at) => ({ row, at: (result?.start ?? 0) + at }));
  const chosen = rows.find(({ row }) => row.id === column)?.at;
  // The list shrinks when the details open.
  useEffect(() => void (chosen !== undefined && scroll.reveal(chosen)), [column, scroll.height]);
  const move = (by: number) => () => {
    const wanted = chosen === undefined ? scroll.first : chosen + by;
    setColumn(rows.find(({ at }) => at === wanted)?.row.id ?? column);
  };
  const close = () => (column ? setColumn("") : false);

  return (
    <div class="compared">
      <div class="compared-row captions">
        <input
          placeholder="Find a feature"
          aria-label="Find a feature"
          value={search}
          onInput={(event) => {
            typed.value = event.currentTarget.value;
          }}
        />
        {summary.names.map((name, at) => (
          <span key={`${at} ${name}`} class={`side side-${at}`} title={name}>
            <span class="name">{visible(name)}</span>
          </span>
        ))}
        <span />
        <span class="distance" title="From 0 for the same distribution to 1 for no overlap">
          distance
        </span>
      </div>
      {error && <Trouble error={error} />}
      {result?.total === 0 && search && <div class="list-message">No feature has that name.</div>}
      <div
        class={`scroller ${outdatedUnless(isCurrent)}`}
        ref={scroll.ref}
        role="grid"
        aria-label="Features compared"
        aria-rowcount={total}
        tabIndex={0}
        onScroll={scroll.onScroll}
        onKeyDown={onKeys({ ArrowDown: move(1), ArrowUp: move(-1), Enter: move(0), Escape: close })}
      >
        <div class="sizer" style={{ height: `${scroll.sizerHeight}px` }}>
          <div class="viewport" style={{ height: `${scroll.height}px` }}>
            {rows
              .filter(({ at }) => at >= scroll.first && at < scroll.stop)
              .map(({ row, at }) => (
                // biome-ignore lint/a11y/useKeyWithClickEvents: the grid has the keys.
                <div
                  key={row.id}
                  class={`row compared-row ${row.severity ?? "alike"}`}
                  role="row"
                  aria-rowindex={at + 1}
                  aria-selected={row.id === column}
                  style={{ top: `${at * ROW_HEIGHT - scroll.offset}px`, height: `${ROW_HEIGHT}px` }}
                  onClick={() => setColumn(row.id === column ? "" : row.id)}
                >
                  <Cells row={row} names={summary.names} />
                </div>
              ))}
          </div>
        </div>
      </div>
    </div>
  );
}

function Cells({ row, names }: { row: CompareRow; names: string[] }) {
  const remarks = row.remarks.map(visible);
  return (
    <>
      <div class="about" role="gridcell">
        <span class="name" title={row.name}>
          {visible(row.name)}
        </span>
        <span class="remark" title={remarks.join("\n")}>
          {remarks.join("; ")}
        </span>
      </div>
      {row.types.map((type, at) => (
        <div key={names[at]} class={`typed side-${at}`} role="gridcell">
          <span class={`type ${row.types[0] === row.types[1] ? "" : "differs"}`} title={type}>
            {type || "absent"}
          </span>
          {row.present[at] && <span class="count">in {row.present[at]}</span>}
        </div>
      ))}
      <div role="gridcell">{row.chart && <CompareChart chart={row.chart} names={names} />}</div>
      <div
        class="distance"
        role="gridcell"
        title={`${row.measure} of ${row.subject}${row.severity ? "" : ": small, or within chance"}`}
      >
        {row.distance !== null && (
          <>
            <b>{row.distance.toFixed(2)}</b>
            <span class="name">{row.subject}</span>
          </>
        )}
      </div>
    </>
  );
}
