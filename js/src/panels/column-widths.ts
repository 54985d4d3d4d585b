import { useMemo } from "preact/hooks";
import { columnWidths } from "../fitting";
import { cellWidth, textWidth } from "../measure";
import type { Cell, Column } from "../protocol";
import type { CachedRow } from "../state/row-cache";
import { useRemembered, useStore } from "../state/store";
import { headingType } from "./ColumnHeading";

const PADDING = 20;
const NARROWEST = 76;
const SORT_ARROW = 12;
const WIDEST_HEADING = 220;
const WIDEST_SPARK = 260;

const measured = new WeakSet<Cell>();

/**
 * Where each column starts, and where the last one ends. A column fits the widest of its cells
 * that has been in view, so it never narrows while the user scrolls.
 */
export function useColumnEdges(rows: CachedRow[], side: number, room: number): number[] {
  const { columns, kernel } = useStore();
  const [shown, chosen] = [columns.shown.value, columns.widths.value];
  const [presence, charts] = [columns.presence.value, columns.charts.value];
  const seen = useRemembered(
    "widest cells",
    { widths: new Map<string, number>(), sparks: new Set<string>(), changes: 0 },
    kernel.dataVersion.value,
  ).peek();
  for (const [id, cell] of rows.flatMap((row) => [...row.cells])) {
    if (measured.has(cell) && seen.widths.has(id)) continue;
    measured.add(cell);
    if (cell.type === "spark") seen.sparks.add(id);
    const width = cellWidth(cell, side);
    if (width <= (seen.widths.get(id) ?? 0)) continue;
    seen.widths.set(id, width);
    seen.changes++;
  }
  const names = useMemo(() => shown.map(({ name }) => textWidth(name, "bold")), [shown]);
  const needOf = (column: Column, at: number) => {
    const type = textWidth(headingType(column, presence.get(column.id)?.[1]), "type");
    const constant = charts.get(column.id)?.constant;
    const always = constant === undefined ? 0 : textWidth(`always ${constant}`, "small");
    const heading = Math.max((names[at] ?? 0) + SORT_ARROW, type, always);
    const cells = seen.widths.get(column.id) ?? 0;
    const whole = Math.max(NARROWEST, PADDING + Math.max(Math.min(heading, WIDEST_HEADING), cells));
    const spark = seen.sparks.has(column.id) ? WIDEST_SPARK : 0;
    return { whole, useful: Math.max(whole, PADDING + heading, spark) };
  };
  return useMemo(() => {
    const needs = shown.map((column, at) => chosen.get(column.id) ?? needOf(column, at));
    const edges = [0];
    for (const width of columnWidths(needs, room)) edges.push((edges.at(-1) ?? 0) + width);
    return edges;
  }, [shown, chosen, presence, charts, room, seen, seen.changes]);
}
