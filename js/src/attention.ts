/** Looks for changed files at the moments when a user would expect the view to know. */

import type { Store } from "./state/store";

/** Those are when the view comes into sight, is pointed at or focused, and when a cell ends. */
export function checkOnAttention(host: HTMLElement, store: Store): void {
  const { kernel } = store;
  const listening = new AbortController();
  const { signal } = listening;
  let isInSight = false;
  const check = () => isInSight && store.checkFiles();
  const observer = new IntersectionObserver((entries) => {
    isInSight = !!entries.at(-1)?.isIntersecting;
    check();
  });
  observer.observe(host);
  host.addEventListener("pointerenter", check, { signal });
  host.addEventListener("focusin", check, { signal });
  window.addEventListener("focus", check, { signal });
  kernel.onChange(() => kernel.channel.cellsEnded.value, check);
  kernel.onClose(() => {
    listening.abort();
    observer.disconnect();
  });
}
