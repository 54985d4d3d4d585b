/** Cards that hold several features: the small values, a picture's objects, a log's curves. */

import { useEffect, useMemo, useState } from "preact/hooks";
import { briefly, grouped, visible } from "../format";
import { range } from "../hooks";
import { cellWidth, textWidth } from "../measure";
import { CellContent } from "../parts/CellContent";
import { Plot } from "../parts/Plot";
import { atStep } from "../previews/props";
import { keepInView } from "../previews/Words";
import {
  type Address,
  type Curves,
  type CurvesCard,
  sameAddress,
  type TableCard,
  type ValueEntry,
  type ValuesCard,
} from "../protocol";
import { useLane } from "../requests";
import { useStore } from "../state/store";

const VALUES_AT_FIRST = 200;
const LINES_A_COLUMN = 9;
const WIDEST_ENTRY = 330;
const COLUMN_GAP = 36;

function entryWidth({ name, cell, steps = [] }: ValueEntry): number {
  const widths = [...new Set(steps)].map((text) => textWidth(text) + 8);
  return textWidth(name) + 14 + Math.max(cell ? cellWidth(cell, 15) : 0, ...widths);
}

/** What follows the scrubber comes first; and words, which are there to be read. */
const prominence = ({ cell, steps }: ValueEntry) => {
  const texts = steps ?? (cell?.type === "text" ? [cell.text] : []);
  return Number(texts.some((text) => text.length > 24 && text.includes(" "))) + (steps ? 2 : 0);
};

/** The columns are as wide as the widest entry. One that is too long has whole lines to itself. */
export function ValuesList({ card }: { card: ValuesCard }) {
  const store = useStore();
  const [limit, setLimit] = useState(VALUES_AT_FIRST);
  const entries = [...card.entries].sort((a, b) => prominence(b) - prominence(a));
  const widths = useMemo(() => entries.slice(0, limit).map(entryWidth), [card, limit]);
  const narrow = Math.max(130, ...widths.filter((width) => width <= WIDEST_ENTRY));
  const across = Math.min(3, Math.ceil(widths.length / LINES_A_COLUMN));
  const widest = Math.min(Math.max(...widths), WIDEST_ENTRY);
  const wanted = Math.max(widest, across * (narrow + COLUMN_GAP) - COLUMN_GAP);
  return (
    <article
      class={`card shows-values ${across === 1 ? "short" : ""}`}
      aria-label="Values"
      style={{ "--entry": `${narrow}px`, "--wanted": `${wanted}px`, "--gap": `${COLUMN_GAP}px` }}
    >
      <div class="stage values">
        {entries.slice(0, limit).map(({ column, name, cell, steps }, at) => (
          <button
            key={column}
            type="button"
            class={(widths[at] ?? 0) > WIDEST_ENTRY ? "wide" : ""}
            title={`${name}\nClick to see it in full`}
            onClick={() => store.panels.enlarge(column)}
          >
            <span class="name">
              <bdi>{visible(name)}</bdi>
            </span>
            <span class="content">
              {steps && (
                <span class="value stepped">
                  {visible(
                    steps[
                      atStep(store.panels.step.value, store.panels.steps.value, steps.length)
                    ] ?? "",
                  )}
                </span>
              )}
              {cell && <CellContent cell={cell} />}
            </span>
          </button>
        ))}
        {entries.length > limit && (
          <button type="button" class="link" onClick={() => setLimit(limit * 10)}>
            {grouped(entries.length - limit)} more
          </button>
        )}
      </div>
    </article>
  );
}

export function ObjectsCard({ card, address }: { card: TableCard; address: Address }) {
  const store = useStore();
  const count = Math.max(...card.columns.map(({ texts }) => texts.length));
  const { step, steps, markedBox } = store.panels;
  const marked = sameAddress(markedBox.value?.address, address) ? markedBox.value?.box : undefined;
  const present = card.timed && steps.value > 1 ? step.value : marked;
  return (
    <article class="card shows-table" aria-label={card.name}>
      <h4>
        <b>{card.name}</b>
        <span class="type">
          {count < card.count ? `first ${count} of ${grouped(card.count)}` : card.count}
        </span>
      </h4>
      <div class="stage objects">
        <table>
          <thead>
            <tr>
              <th />
              {card.columns.map(({ column, name, label }) => (
                <th key={column}>
                  <button type="button" title={name} onClick={() => store.panels.enlarge(column)}>
                    {visible(label)}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {range(0, count).map((row) => (
              <tr
                key={row}
                class={row === present ? "present" : ""}
                ref={row === present ? keepInView : undefined}
              >
                <td class="index">{row}</td>
                {card.columns.map(({ column, texts, isNumeric }) => (
                  <td key={column} title={texts[row]}>
                    {(isNumeric ? briefly : visible)(texts[row] ?? "")}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </article>
  );
}

export function CurvesCards({ card }: { card: CurvesCard }) {
  const lane = useLane();
  const [found, setFound] = useState<Curves>(card);
  const version = useStore().kernel.dataVersion.value;
  useEffect(() => setFound((old) => (old === card ? old : { ...old, isDone: false })), [version]);
  useEffect(() => {
    if (!found.isDone) lane.ask("curves", {}, ({ result }) => result && setFound(result));
  }, [lane, found]);
  const curves = [...found.curves].sort(
    (a, b) => Number(b.tag === card.tag) - Number(a.tag === card.tag),
  );
  return (
    <>
      {curves.map((curve) => (
        <article key={curve.tag} class="card shows-curve drawn" aria-label={curve.tag}>
          <h4>
            <b>{visible(curve.tag)}</b>
            <span class="type" title={curve.last}>
              last {briefly(curve.last)}
            </span>
          </h4>
          <div class="stage">
            <Plot line={curve} />
          </div>
          <div class="tools">
            by step, over{" "}
            {found.covers ? `the first ${grouped(found.covers)} events` : "the whole log"}
          </div>
        </article>
      ))}
    </>
  );
}
