/** Whatever text is cut shows in full when it is pointed at, in every panel. */

function isCut(element: HTMLElement): boolean {
  const { textOverflow, webkitLineClamp } = getComputedStyle(element);
  if (Number(webkitLineClamp)) return element.scrollHeight > element.clientHeight;
  return textOverflow === "ellipsis" && element.scrollWidth > element.clientWidth;
}

export function explainCutText(root: ShadowRoot): void {
  root.addEventListener("pointerover", (event) => {
    const path = event.composedPath().filter((node) => node instanceof HTMLElement);
    const cut = path.find((element) => root.contains(element) && isCut(element));
    if (!cut || cut.title) return;
    const text = cut.textContent?.trim() ?? "";
    const inherited = cut.closest<HTMLElement>("[title]")?.title ?? "";
    if (inherited.includes(text)) return;
    const title = `${text}\n${inherited}`.trim();
    cut.title = title;
    const forget = () => cut.title === title && cut.removeAttribute("title");
    cut.addEventListener("pointerleave", forget, { once: true });
  });
}
