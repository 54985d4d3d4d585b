import { counted, grouped, roughly, visible } from "../format";
import { useScrollMemory } from "../hooks";
import { Awaiting, IconButton, Trouble, Working } from "../parts/controls";
import { Covered, useProgressive } from "../parts/progressive";
import type { BatchedFeature, BatchPreview, Padding, Query } from "../protocol";
import { outdatedUnless, useReply } from "../requests";
import { clamp } from "../scroll";
import { useRemembered, useStore } from "../state/store";

const LARGEST_BATCH = 4096;
const DRAWING_PIXELS = 96;

type Records = BatchPreview["records"];

/** A bar for each record where one axis varies, and a rectangle where two do. */
function PaddingDrawing({ padded, records }: { padded: Padding; records: Records }) {
  const store = useStore();
  const { full } = padded;
  const isPlane = full.length > 1;
  const share = (size: number[], axis: number) =>
    `${(100 * (size.at(axis) ?? 0)) / (full.at(axis) || 1)}%`;
  const aspect = clamp((full[1] ?? 1) / (full[0] || 1), 0.4, 3);
  const side = padded.sizes.length > 16 ? 24 : 44;
  const slot = isPlane
    ? { width: `${side * aspect}px`, height: `${side}px` }
    : { height: `${clamp(Math.floor(DRAWING_PIXELS / padded.sizes.length) - 1, 2, 9)}px` };
  return (
    <div class={`padding ${isPlane ? "planes" : ""}`}>
      {padded.sizes.map((size, at) => {
        const record = records[at] as Records[number];
        const title = `Record ${record.label}: ${size.join(" × ")} of ${full.join(" × ")}`;
        return (
          <button
            type="button"
            key={at}
            title={title}
            aria-label={title}
            tabIndex={-1}
            style={slot}
            onClick={() => store.showRecord(record.address)}
          >
            <i style={{ width: share(size, -1), height: isPlane ? share(size, 0) : "100%" }} />
          </button>
        );
      })}
    </div>
  );
}

function FeatureRow({ feature, records }: { feature: BatchedFeature; records: Records }) {
  const store = useStore();
  const { shape, breaks, padded, refusal } = feature;
  return (
    <tr>
      <th scope="row">{visible(feature.name)}</th>
      <td>
        {shape ? <code>{shape}</code> : <b class="wrong">fails</b>}
        {breaks.map(({ at, form }) => {
          const record = records[at] as Records[number];
          return (
            <div key={at}>
              <button type="button" class="link" onClick={() => store.showRecord(record.address)}>
                Record {record.label}
              </button>{" "}
              <code>{visible(form)}</code>
            </div>
          );
        })}
      </td>
      <td>
        {!padded && <span class="muted">{refusal || "the same, with no padding"}</span>}
        {padded && (
          <>
            <code>{padded.shape}</code> <b>{padded.share} padding</b>{" "}
            <span class="muted">
              {padded.padding}
              {padded.sizes.length < records.length &&
                ` · the first ${padded.sizes.length} records are drawn`}
            </span>
            <PaddingDrawing padded={padded} records={records} />
          </>
        )}
      </td>
    </tr>
  );
}

function summary({ records, brokenCount, featureCount }: BatchPreview, size: number): string {
  const short = records.length < size ? ", as no more are left" : "";
  const verdict = brokenCount
    ? `${grouped(brokenCount)} of ${counted(featureCount, "feature")} cannot be stacked in this batch`
    : "this batch stacks";
  return `${counted(records.length, "record")}${short} · ${verdict}`;
}

/** Whether every batch of the rows listed stacks, and the way to the first that does not. */
function Verdict(props: {
  query: Query;
  size: number;
  shown?: number;
  show: (number: number) => void;
}) {
  const { query, size } = props;
  const { result, error, isCurrent, again } = useProgressive(
    "batchCheck",
    { query, size },
    (check) => check.coverage,
  );
  if (error) return <Trouble error={error} retry={again} />;
  if (!result) return null;
  const { failing, verdict, coverage } = result;
  return (
    <div class={`bar batch-verdict ${outdatedUnless(isCurrent)}`} role="status">
      <b class={failing === null ? "" : "wrong"}>{verdict}</b>
      {failing !== null && failing !== props.shown && (
        <button type="button" class="link" onClick={() => props.show(failing)}>
          Show batch {grouped(failing + 1)}
        </button>
      )}
      <span class="facts" />
      {failing === null && <Covered coverage={coverage} />}
    </div>
  );
}

export function Batch() {
  const { query, orderKey } = useStore().listing.shown.value;
  const chosenSize = useRemembered("batch size", 8);
  const size = chosenSize.value;
  const number = useRemembered("batch number", 0, `${size} ${orderKey}`);
  const scroll = useScrollMemory<HTMLElement>("batch");
  const reply = useReply("batch", { query, size, number: number.value });
  const { result, error, pending, isCurrent } = reply;
  const resize = (input: HTMLInputElement) => {
    if (Number.isNaN(input.valueAsNumber)) return;
    const chosen = clamp(Math.floor(input.valueAsNumber), 1, LARGEST_BATCH);
    if (chosen !== input.valueAsNumber) input.value = String(chosen);
    chosenSize.value = chosen;
  };
  const show = (to: number) => {
    number.value = Math.max(0, to);
  };
  const move = (by: number) => show((result?.number ?? 0) + by);
  const hasRecords = !error && !!result?.records.length;
  return (
    <section class="sheet batch" aria-label="Batch" {...scroll}>
      <Verdict query={query} size={size} shown={result?.number} show={show} />
      <div class="bar">
        <label class="pager">
          Batch size
          <input
            type="number"
            min={1}
            max={LARGEST_BATCH}
            defaultValue={size}
            onInput={(event) => resize(event.currentTarget)}
          />
        </label>
        <span class="facts">{hasRecords && isCurrent && summary(result, size)}</span>
        {pending && <Working {...pending} />}
        {hasRecords && (
          <>
            <span class="muted">
              batch {grouped(result.number + 1)} of{" "}
              {(result.isExact ? grouped : roughly)(result.batches)}
            </span>
            <IconButton icon="previous" label="Previous batch" onClick={() => move(-1)} />
            <IconButton icon="next" label="Next batch" onClick={() => move(1)} />
          </>
        )}
      </div>
      {error && <Trouble error={error} retry={reply.again} />}
      {!error && !result && <Awaiting />}
      {!error && result && !hasRecords && <div class="placeholder">No records are listed.</div>}
      {hasRecords && (
        <table class={outdatedUnless(isCurrent)}>
          <thead>
            <tr>
              <th>Feature, decoded</th>
              <th>
                <code>batch({size})</code>
              </th>
              <th>
                <code>padded_batch({size})</code>
              </th>
            </tr>
          </thead>
          <tbody>
            {result.features.map((feature) => (
              <FeatureRow key={feature.column} feature={feature} records={result.records} />
            ))}
          </tbody>
        </table>
      )}
      {hasRecords && result.featureCount > result.features.length && (
        <div class="placeholder">
          and {counted(result.featureCount - result.features.length, "more feature")}
        </div>
      )}
    </section>
  );
}
