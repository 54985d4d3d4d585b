/** Keeps the keyboard's focus inside the view, and its keys from acting on the notebook. */

const HOMES = [".enlarged .cards", "[role=grid]", "[role=tab][aria-selected=true]", ".app"];
const SUPPRESS_SHORTCUTS = "data-lm-suppress-shortcuts";

const canHoldFocus = (element: Element) =>
  element.getClientRects().length > 0 && !element.closest("[inert]");

/** Moves the focus to the rows, or to what stands in their place, in the view that holds `node`. */
export function focusHome(node: Node | null): void {
  const root = node?.getRootNode() as ParentNode | undefined;
  HOMES.map((selector) => root?.querySelector<HTMLElement>(selector))
    .find((home) => home && canHoldFocus(home))
    ?.focus({ preventScroll: true });
}

/** Saving the notebook and running the cell. */
export function isForNotebook({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): boolean {
  const hasModifier = ctrlKey || metaKey;
  return key === "Enter" ? hasModifier || shiftKey || altKey : hasModifier && /^s$/i.test(key);
}

/** Without this, JupyterLab takes keys typed here as commands: "d d" would delete the cell. */
export function containKeys(host: HTMLElement): void {
  host.toggleAttribute(SUPPRESS_SHORTCUTS, true);
  host.addEventListener("keydown", (event) => {
    if (host.toggleAttribute(SUPPRESS_SHORTCUTS, !isForNotebook(event))) event.stopPropagation();
  });
}

/** When the focused element goes away, the focus goes home, and not to the page. */
export function keepFocus(root: ShadowRoot): () => void {
  let focused: Element | null = null;
  const rescue = () => {
    if (!focused || canHoldFocus(focused)) return;
    const isDropped = root.activeElement === focused || document.activeElement === document.body;
    focused = null;
    if (isDropped) focusHome(root);
  };
  root.addEventListener("focusin", (event) => {
    focused = event.target as Element;
  });
  root.addEventListener("focusout", ({ target }) =>
    // Only afterwards can one tell whether the user left the element, or it was removed.
    queueMicrotask(() => {
      if (target === focused && focused && canHoldFocus(focused) && !root.activeElement)
        focused = null;
    }),
  );
  const observer = new MutationObserver(rescue);
  observer.observe(root, { childList: true, subtree: true, attributeFilter: ["inert", "hidden"] });
  return () => observer.disconnect();
}
