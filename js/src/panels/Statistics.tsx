import { counted, visible } from "../format";
import { Distribution } from "../parts/BarChart";
import { Awaiting, CopyButton, IconButton, Trouble } from "../parts/controls";
import { Covered, useProgressive } from "../parts/progressive";
import type { Section } from "../protocol";
import { outdatedUnless } from "../requests";
import { useStore } from "../state/store";

export function Figures({ title, head, rows, note, copies }: Section) {
  return (
    <div class="section">
      <table class="figures">
        <caption>
          {title}
          {copies?.map(({ label, text }) => (
            <CopyButton key={label} label={label} title={text} text={() => text} />
          ))}
        </caption>
        {head && (
          <thead>
            <tr>
              {head.map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map(([label = "", ...figures]) => (
            <tr key={label}>
              <th title={label}>{visible(label)}</th>
              {figures.map((figure, at) => (
                <td key={`${label} ${at}`} colSpan={figures.length === 1 ? 2 : 1}>
                  {figure}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {note && <p class="footnote">{visible(note)}</p>}
    </div>
  );
}

/** One feature over all the records that have been scanned. */
export function Statistics() {
  const store = useStore();
  const id = store.panels.examined.value;
  const column = store.overview.columns.find((each) => each.id === id);
  const { scanned, records, isExact } = store.status;
  const { result, error, isCurrent, again } = useProgressive(
    "statistics",
    { column: id },
    (reply) => reply.decoding,
    scanned,
  );
  const isScanned = isExact && (result?.covers ?? 0) >= records;
  return (
    <section class="inspector statistics" aria-label="Feature statistics">
      <div class="bar">
        <b>{visible(column?.name ?? "")}</b>
        <span class="type">{column?.type}</span>
        <span class="facts">
          {result &&
            `over ${isScanned ? "all " : "the "}${counted(result.covers, "record")}${isScanned ? "" : " scanned so far"}`}
          {result?.reason && ` · ${result.reason}`}
        </span>
        {result?.decoding && <Covered coverage={result.decoding} />}
        <IconButton icon="close" label="Back to the record" onClick={() => store.panels.back()} />
      </div>
      {error && <Trouble error={error} retry={again} />}
      {!result && !error && <Awaiting />}
      <div class={`sections ${outdatedUnless(isCurrent)}`}>
        {column?.description && <p class="description">{column.description}</p>}
        {result?.failure && <p class="description wrong">{visible(result.failure)}</p>}
        {result?.charts.map((chart) => (
          <Distribution key={chart.title} {...chart} />
        ))}
        {result?.sections.map((section) => (
          <Figures key={section.title.split(":")[0]} {...section} />
        ))}
      </div>
    </section>
  );
}
