import { useEffect, useState } from "preact/hooks";
import { visible } from "../format";
import { BarChart } from "../parts/BarChart";
import type { Column } from "../protocol";
import { useLane } from "../requests";
import { useStore } from "../state/store";

const SORTS = { number: "value", text: "text", length: "length", size: "size in bytes" };

export const headingType = ({ type }: Column, missing: string | undefined) =>
  missing ? `${type} · ${missing} missing` : type;

/** Keeps the header's charts and the tree's shares up with the scan, a few times a second. */
export function useCharts(ids: string[]): void {
  const store = useStore();
  const lane = useLane();
  const { scanned, isResting, dataVersion } = store.status;
  const [beat, setBeat] = useState(0);
  useEffect(() => {
    const timer = isResting ? undefined : setInterval(() => setBeat((old) => old + 1), 600);
    return () => clearInterval(timer);
  }, [isResting]);
  const key = JSON.stringify([ids, isResting ? scanned : -beat, dataVersion]);
  useEffect(() => {
    lane.ask(
      "charts",
      { columns: JSON.parse(key)[0] },
      ({ result }) => result && store.columns.addCharts(result),
    );
  }, [store, lane, key]);
}

interface Props {
  column: Column;
  place: { left: string; width: string };
  onSort: () => void;
  onGrip: (event: PointerEvent) => void;
}

export function ColumnHeading({ column, place, onSort, onGrip }: Props) {
  const store = useStore();
  const [sort, chart] = [store.listing.sort.value, store.columns.charts.value.get(column.id)];
  const missing = store.columns.presence.value.get(column.id)?.[1];
  const direction = sort?.descending ? "descending" : "ascending";
  const order = sort?.column === column.id ? direction : undefined;
  return (
    <div class="cell" role="columnheader" aria-sort={order} style={place}>
      <button
        type="button"
        tabIndex={-1}
        title={`${column.name}\nSort by ${SORTS[column.sortsBy]}`}
        onClick={onSort}
      >
        <span class="name">
          <bdi>{visible(column.name)}</bdi>
        </span>
        {order && <span class="order">{sort?.descending ? "↓" : "↑"}</span>}
      </button>
      <span class="type">{headingType(column, missing)}</span>
      {chart && <BarChart chart={chart} />}
      <span class="grip" title="Drag to resize" onPointerDown={onGrip} />
    </div>
  );
}
