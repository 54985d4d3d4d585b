/** The height that the inspector needs to show its cards whole. */

import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useRemembered, useStore } from "../state/store";

const MARGIN = 12;

/** The most that any record has needed at this width, so that the table keeps still. 0 at first. */
export const useInspectorNeed = () =>
  useRemembered("inspector's need", { width: 0, height: 0 }, useStore().kernel.dataVersion.value);

function neededBy(cards: HTMLElement): number {
  if (cards.querySelector(".card.drawn")) return Number.POSITIVE_INFINITY;
  const last = cards.lastElementChild;
  if (!last?.matches(".card") || !cards.parentElement) return 0;
  const hidden = [...cards.querySelectorAll(".stage")].map((s) => s.scrollHeight - s.clientHeight);
  const { top } = cards.parentElement.getBoundingClientRect();
  const bottom = last.getBoundingClientRect().bottom + cards.scrollTop;
  return Math.ceil(bottom - top + Math.max(0, ...hidden) + MARGIN);
}

/** Keeps the need up with the cards in `ref`. */
export function useMeasuredCards(ref: RefObject<HTMLElement | null>, isActive: boolean): void {
  const need = useInspectorNeed();
  useLayoutEffect(() => {
    const cards = ref.current;
    if (!cards || !isActive) return;
    const measure = () => {
      const [width, old] = [cards.offsetWidth, need.peek()];
      const height = width && neededBy(cards);
      if (height && (width !== old.width || height > old.height)) need.value = { width, height };
    };
    const changes = new MutationObserver(measure);
    const resizes = new ResizeObserver(() => requestAnimationFrame(measure));
    changes.observe(cards, { childList: true, subtree: true });
    resizes.observe(cards);
    return () => {
      changes.disconnect();
      resizes.disconnect();
    };
  }, [ref, need, isActive]);
}
