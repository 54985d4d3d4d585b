import type { TextCell } from "./protocol";

export const grouped = (number: number) => number.toLocaleString("en-US");

export const counted = (number: number, noun: string) =>
  `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** An estimate, with no more digits than it deserves. */
export const roughly = (number: number) => `~${grouped(Number(number.toPrecision(3)))}`;

/** Line breaks and other control characters as their visible symbols. */
export const visible = (text: string) =>
  text.replace(/\p{Cc}/gu, (character) => {
    const code = character.charCodeAt(0);
    return code === 10 ? "↵" : code < 32 ? String.fromCharCode(0x2400 + code) : "�";
  });

/** Each float in the text to about four significant digits. One with few decimals stays exact. */
export const briefly = (text: string) =>
  text.replace(/(\d+)\.(\d+)(e[-+]?\d+)?/g, (exact, whole, fraction, exponent) => {
    const digits = `${whole}${fraction}`.replace(/^0+/, "").length;
    if (digits <= 4 || fraction.length <= 2) return exact;
    const size = Number(exact);
    if (exponent) return size.toExponential(3);
    return size >= 999.95 ? size.toFixed(1) : size.toPrecision(4);
  });

export const cellText = ({ type, text }: TextCell) =>
  type === "number" || type === "numbers" ? briefly(text) : visible(text);

/** Labels without the words that they all start with, so that cutting leaves them distinct. */
export function withoutSharedStart(labels: string[]): string[] {
  const [first = ""] = labels;
  let length = 0;
  while (length < first.length && labels.every((label) => label[length] === first[length]))
    length++;
  const start = /^.*[-_/ :]/.exec(first.slice(0, length))?.[0] ?? first.slice(0, length);
  const isWorthIt = /\p{L}.{3}/u.test(start) && labels.every((label) => label !== start);
  return isWorthIt && new Set(labels).size > 1
    ? labels.map((label) => `…${label.slice(start.length)}`)
    : labels;
}

/** A record number as people type it: "1,204", "#17", "-1". */
export function parseRecordNumber(text: string): number | null {
  const digits = text.replace(/^\s*#|[\s,_']/g, "");
  return /^-?\d{1,15}$/.test(digits) ? Number(digits) : null;
}

export const SERIES_COLOURS = [
  "#4a80d9",
  "#e8862e",
  "#2fa36b",
  "#d9485f",
  "#9467d6",
  "#19a7b8",
  "#b59a1f",
  "#d264b6",
  "#7f8b99",
  "#8c6244",
  "#6fbf3c",
  "#5b5fd6",
];

export const seriesColour = (index: number) =>
  SERIES_COLOURS[index % SERIES_COLOURS.length] as string;
