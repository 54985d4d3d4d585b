/** How wide text and cells would be if nothing cut them. The fonts are those of the styles. */

import { cellText, grouped } from "./format";
import type { Cell } from "./protocol";

const FONTS = {
  plain: ["12.5px", "--jp-ui-font-family", "system-ui"],
  small: ["11px", "--jp-ui-font-family", "system-ui"],
  bold: ["600 12.5px", "--jp-ui-font-family", "system-ui"],
  type: ["10.5px", "--jp-code-font-family", "monospace"],
  code: ["11px", "--jp-code-font-family", "monospace"],
} as const;
type Font = keyof typeof FONTS;

const GAP = 5;
const SPARK_WIDTH = 90;
const rulers = new Map<Font, CanvasRenderingContext2D | null>();

export function textWidth(text: string, font: Font = "plain"): number {
  if (!rulers.has(font)) {
    const [size, variable, fallback] = FONTS[font];
    const made = document.createElement("canvas").getContext("2d");
    const family = getComputedStyle(document.body).getPropertyValue(variable);
    if (made) made.font = `${size} ${family || fallback}`;
    rulers.set(font, made);
  }
  // The view's digits are all of one width.
  return Math.ceil(rulers.get(font)?.measureText(text.replace(/\d/g, "0")).width ?? 0) + 1;
}

/** `side` is the height of thumbnails. */
export function cellWidth(cell: Cell, side: number): number {
  const count = cell.count === undefined ? 0 : textWidth(`[${grouped(cell.count)}]`) + GAP;
  if (cell.type === "picture") return count + Math.ceil(side * cell.aspect);
  if (cell.type === "spark") return count + SPARK_WIDTH;
  if (!("text" in cell)) return textWidth("missing") + GAP;
  const note = cell.note ? textWidth(cell.note) + GAP : 0;
  return count + textWidth(cellText(cell), cell.type === "code" ? "code" : "plain") + note;
}
