/** What the table and the gallery share: fetching what is in view, the keys, and their messages. */

import { useEffect, useLayoutEffect } from "preact/hooks";
import type { useVirtualScroll } from "../hooks";
import { Trouble, Working } from "../parts/controls";
import type { RowCache } from "../state/row-cache";
import type { Selection } from "../state/selection";
import { useRemembered, useStore } from "../state/store";

type Scroll = ReturnType<typeof useVirtualScroll>;

/** `across` is the number of records on one line of the list. */
export function useRows(
  cache: RowCache,
  scroll: Scroll,
  across: number,
  columns: string[],
  side: number,
): void {
  const { listing, selection } = useStore();
  const { total } = listing.shown.value.state.value;
  const [start, stop, ids] = [scroll.first * across, scroll.stop * across, JSON.stringify(columns)];
  const isLaidOut = scroll.height > 0;
  void cache.version.value;

  useEffect(() => {
    if (total && isLaidOut) cache.show({ start, stop, columns: JSON.parse(ids), side });
  }, [cache, start, stop, ids, side, total, isLaidOut]);
  useEffect(() => () => cache.stop(), [cache]);

  // Coming back to a tab keeps its scroll position, unless the selection has moved meanwhile.
  const wanted = selection.reveal.value;
  const revealed = useRemembered<typeof wanted>(`revealed in ${cache.op}`, null);
  useLayoutEffect(() => {
    if (!wanted || !isLaidOut || wanted === revealed.peek()) return;
    revealed.value = wanted;
    scroll.reveal(Math.floor(wanted.row / across));
  }, [wanted, isLaidOut]);
}

export function rowKeys(selection: Selection, line: number, page: number) {
  return {
    ArrowDown: () => selection.moveBy(line),
    ArrowUp: () => selection.moveBy(-line),
    PageDown: () => selection.moveBy(page),
    PageUp: () => selection.moveBy(-page),
    Home: () => selection.moveTo(0),
    End: () => selection.moveToEnd(),
  };
}

export function ListMessage({ cache }: { cache: RowCache }) {
  const message = useMessage(cache);
  return message && <div class="list-message">{message}</div>;
}

function useMessage(cache: RowCache) {
  const { listing, selection, status } = useStore();
  const list = listing.shown.value.state.value;
  const [failure, error] = [listing.latest.value.failure.value, cache.error.value];
  if (failure) return <Trouble error={failure} retry={() => listing.refresh()} />;
  if (error && !error.span && !error.isStale && !listing.isChanging.value)
    return <Trouble error={error} retry={() => cache.retry()} />;
  const searching = selection.progress.value;
  if (searching) {
    return (
      <Working {...searching}>
        <button type="button" class="link" onClick={() => selection.cancel()}>
          Cancel
        </button>
      </Working>
    );
  }
  const progress = cache.pending.value ?? (list.doing && !list.total ? list : null);
  if (progress)
    return (
      <Working {...progress} doing={list.doing && status.isPaused ? "Stopped" : progress.doing} />
    );
  return list.total || !list.isExact ? null : "No record matches.";
}
