import { grouped, visible } from "../format";
import { useScrollMemory } from "../hooks";
import { Distribution } from "../parts/BarChart";
import { Awaiting, Trouble } from "../parts/controls";
import { Covered, useProgressive } from "../parts/progressive";
import type { CropOrder, ObjectSummary, Query } from "../protocol";
import { outdatedUnless } from "../requests";
import { useRemembered, useStore } from "../state/store";
import { Crops } from "./ObjectsCrops";

const ORDERS: CropOrder[] = ["by class", "smallest", "largest", "widest", "tallest"];

/** Boxes by class: how many, how large, and what they hold. */
export function Objects() {
  const store = useStore();
  const query = { ...store.listing.shown.value.query, sort: null };
  const name = JSON.stringify([query, store.kernel.dataVersion.value]);
  return <BoxAudit key={name} query={query} audit={name} />;
}

function BoxAudit({ query, audit }: { query: Query; audit: string }) {
  // Classes are numbered as an audit meets them, so a choice is void in another audit.
  const chosenClass = useRemembered<number | null>("class of the crops", null, audit);
  const chosenOrder = useRemembered<CropOrder>("order of the crops", "by class");
  const [chosen, order] = [chosenClass.value, chosenOrder.value];
  const choose = (number: number | null) => {
    chosenClass.value = number;
  };
  const { result, error, isCurrent, again } = useProgressive(
    "objects",
    { query, chosen },
    (summary) => summary.coverage,
  );
  if (!result) {
    return (
      <section class="sheet survey" aria-label="Objects">
        {error ? <Trouble error={error} retry={again} /> : <Awaiting />}
      </section>
    );
  }
  const { facts, coverage, charts, boxes, crops } = result;
  const name = result.classes.find(({ number }) => number !== null && number === chosen)?.name;
  // While boxes keep coming, the crops are drawn afresh only each time that they have doubled.
  const revision = coverage.isWorking ? -Math.floor(Math.log2(crops + 1)) : crops;
  return (
    <section class="sheet survey" aria-label="Objects">
      <div class="bar">
        <span class="facts">{facts.join(" · ")}</span>
        <Covered coverage={coverage} />
      </div>
      <div class="audit">
        <Classes audit={result} chosen={chosen} choose={choose} />
        <div class={`boxes ${outdatedUnless(isCurrent)}`}>
          <div class="box-charts">
            {charts.map((chart) => (
              <Distribution key={chart.title} {...chart} />
            ))}
          </div>
          <div class="bar">
            <b>{name === undefined ? "All classes" : visible(name)}</b>
            <span class="facts">
              {crops < boxes && `the first ${grouped(crops)} of `}
              {grouped(boxes)} {boxes === 1 ? "box" : "boxes"}
            </span>
            {chosen !== null && (
              <button type="button" class="link" onClick={() => choose(null)}>
                Show all classes
              </button>
            )}
            <select
              aria-label="Order of the crops"
              value={order}
              onChange={(event) => {
                chosenOrder.value = event.currentTarget.value as CropOrder;
              }}
            >
              {ORDERS.map((each) => (
                <option key={each} value={each}>
                  {each === "by class" ? each : `${each} first`}
                </option>
              ))}
            </select>
          </div>
          <Crops
            key={`${chosen} ${order}`}
            list={{ query, chosen, order }}
            total={crops}
            revision={revision}
          />
        </div>
      </div>
    </section>
  );
}

function Classes(props: {
  audit: ObjectSummary;
  chosen: number | null;
  choose: (number: number | null) => void;
}) {
  const { classes, unlisted, coverage } = props.audit;
  const most = Math.max(1, classes[0]?.boxes ?? 0);
  const scroll = useScrollMemory<HTMLDivElement>("classes");
  return (
    <div class="classes" {...scroll}>
      <table aria-label="Classes">
        <thead>
          <tr>
            <th>class</th>
            <th>id</th>
            <th colSpan={2}>boxes</th>
            <th>images</th>
            <th title="The share of its boxes that are under 32×32 pixels in area">small</th>
            <th title="Mean width and height, in pixels">mean size</th>
          </tr>
        </thead>
        <tbody>
          {classes.map(({ number, id, name, listedAs, colour, boxes, images, small, size }) => {
            const isChosen = number !== null && number === props.chosen;
            return (
              <tr
                key={number ?? `unused ${id}`}
                class={`${isChosen ? "chosen" : ""} ${boxes ? "" : "unused"}`}
                style={{ "--colour": colour }}
                onClick={() => boxes && props.choose(isChosen ? null : number)}
              >
                <th title={name}>
                  <button type="button" aria-pressed={isChosen} disabled={!boxes}>
                    {visible(name)}
                  </button>
                  {listedAs && <small>label map: {visible(listedAs)}</small>}
                </th>
                <td class="muted">{id}</td>
                <td>{grouped(boxes)}</td>
                {boxes ? (
                  <>
                    <td class="share">
                      <i style={{ width: `${(100 * boxes) / most}%` }} />
                    </td>
                    <td>{grouped(images)}</td>
                    <td>{small}</td>
                    <td>{size}</td>
                  </>
                ) : (
                  <td colSpan={4}>no boxes{coverage.isComplete ? "" : " so far"}</td>
                )}
              </tr>
            );
          })}
        </tbody>
      </table>
      {unlisted > 0 && <p class="footnote">and {grouped(unlisted)} more classes</p>}
    </div>
  );
}
