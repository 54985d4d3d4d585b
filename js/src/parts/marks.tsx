/** Marking records in a list, and the toolbar's count of them. */

import { grouped } from "../format";
import type { Row } from "../protocol";
import { spanning } from "../state/marking";
import type { RowCache } from "../state/row-cache";
import { useRemembered, useStore } from "../state/store";
import { IconButton } from "./controls";

export function MarkBox() {
  return <span class="mark-box" title="Mark (m). With Shift, a range." aria-hidden="true" />;
}

export const isOnMarkBox = ({ target }: Event) => (target as Element).matches(".mark-box");

/** The attributes of a row or a tile that say whether its record is marked. */
export const markedIf = (isMarked: boolean) =>
  isMarked ? { "data-marked": "", "aria-description": "marked" } : {};

/** What the pointer and the keys do to the rows of the table or the tiles of the gallery. */
export function useRowMarks(cache: RowCache) {
  const { listing, selection, marking } = useStore();
  const { query, orderKey } = listing.shown.value;
  const lastToggled = useRemembered<number | null>("row marked last", null, orderKey);
  const toggle = (index: number) => {
    const row = cache.get(index);
    if (row) marking.toggle(row.address, row.label);
    lastToggled.value = index;
  };
  const markRange = (from: number | null | undefined, to: number) => {
    const marked = !marking.has(cache.get(to)?.label);
    void marking.send("markRows", { query, ...spanning(from ?? to, to), marked });
  };
  const atSelection = (act: (index: number) => void) => () => {
    if (typeof selection.row.value === "number") act(selection.row.value);
  };
  return {
    keys: {
      m: atSelection(toggle),
      M: atSelection((index) => markRange(lastToggled.value, index)),
    },
    propsOf: (row: Pick<Row, "address" | "label"> | undefined, index: number) => ({
      ...markedIf(marking.has(row?.label)),
      onPointerDown: (event: PointerEvent) => {
        if (!row) return;
        if (event.shiftKey && !event.button) markRange(selection.row.value, index);
        else if (isOnMarkBox(event) && !event.button) toggle(index);
        selection.pick(row.address, index);
      },
    }),
  };
}

export function MarkedCount() {
  const store = useStore();
  const { marking, listing } = store;
  const [count, isListed] = [marking.count.value, listing.marked.value !== undefined];
  if (!count) return null;
  return (
    <span class="chip marked">
      <button
        type="button"
        aria-pressed={isListed}
        title={isListed ? "List all records" : "List only the marked records"}
        onClick={() => store.showMarked(!isListed)}
      >
        {isListed && "only the "}
        {grouped(count)} marked
      </button>
      <IconButton icon="close" label="Take all marks off" onClick={() => marking.clear()} />
    </span>
  );
}
