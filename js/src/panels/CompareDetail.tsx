import { visible } from "../format";
import { CellContent } from "../parts/CellContent";
import { Awaiting, IconButton, Trouble } from "../parts/controls";
import type { CompareSummary, CompareDetail as Detail, ExampleRecord, Pair } from "../protocol";
import { outdatedUnless, useReply } from "../requests";
import { useRemembered, useStore } from "../state/store";
import { CompareChart } from "./CompareChart";

/** One feature's two distributions, and a record from each side. */
export function CompareDetail(props: {
  pair: Pair;
  summary: CompareSummary;
  revision: string;
  column: string;
  onClose: () => void;
}) {
  const { pair, column, summary } = props;
  const owner = JSON.stringify([pair, column]);
  const aspect = useRemembered<number | null>("aspect compared", null, owner);
  const turn = useRemembered("pair of records compared", 0, owner);
  const { result, error, isCurrent } = useReply(
    "compareDetail",
    { pair, column, aspect: aspect.value, turn: turn.value },
    props.revision,
  );
  return (
    <section class="contrast" aria-label="A record from each side">
      <div class="bar">
        <b class="name">{visible(result?.name ?? "")}</b>
        {result && (
          <select
            aria-label="What is compared"
            title={result.measure}
            value={result.place}
            onChange={(event) => {
              aspect.value = Number(event.currentTarget.value);
            }}
          >
            {result.aspects.map(({ place, noun, distance, differs }) => (
              <option key={place} value={place}>
                {noun}: {distance.toFixed(2)}
                {differs && ", differs"}
              </option>
            ))}
          </select>
        )}
        <span class="facts" />
        <button type="button" class="link" onClick={() => turn.value++}>
          Another pair
        </button>
        <IconButton icon="close" label="Close" onClick={props.onClose} />
      </div>
      {error && <Trouble error={error} />}
      {!result && !error && <Awaiting />}
      {result && (
        <div class={`halves ${outdatedUnless(isCurrent)}`}>
          <Distributions detail={result} names={summary.names} />
          <Records detail={result} names={summary.names} />
        </div>
      )}
    </section>
  );
}

function Distributions({ detail, names }: { detail: Detail; names: string[] }) {
  return (
    <div class="distributions">
      {detail.chart && <CompareChart chart={detail.chart} names={names} />}
      {detail.remarks.map((remark) => (
        <p key={remark}>{visible(remark)}</p>
      ))}
      <table class="figures">
        <tbody>
          {detail.figures.map(([label, first, second]) => (
            <tr key={label}>
              <th title={label}>{visible(label)}</th>
              <td class="side-0">{first}</td>
              <td class="side-1">{second}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Records({ detail, names }: { detail: Detail; names: string[] }) {
  const store = useStore();
  const open = ({ address, isOther }: ExampleRecord) => {
    if (isOther) store.panels.otherRecord.value = address;
    else store.showRecord(address);
  };
  return (
    <div class="two-records">
      <span />
      {detail.records.map((record, at) => (
        <span key={names[at]} class={`side side-${at}`}>
          <b class="name">{visible(names[at] ?? "")}</b>
          {record ? (
            <button
              type="button"
              class="link"
              title="Open this record"
              onClick={() => open(record)}
            >
              record {record.label}
            </button>
          ) : (
            <span class="muted">no record to show</span>
          )}
        </span>
      ))}
      {detail.lines.map(({ name, cells }, line) => (
        <div key={name} class={`pair-line ${line ? "" : "leading"}`}>
          <span class="name" title={name}>
            {visible(name)}
          </span>
          {cells.map((cell, at) => (
            <div key={names[at]}>{cell && <CellContent cell={cell} />}</div>
          ))}
        </div>
      ))}
    </div>
  );
}
