/** Writing filters: from a chart's bars, and by completing names. */

import { type Chart, type Column, FILTER_FUNCTIONS } from "./protocol";

export function barsFilter({ subject, bars }: Chart, first: number, last: number): string {
  const chosen = bars.slice(Math.min(first, last), Math.max(first, last) + 1);
  const values = chosen.flatMap((bar) => bar.equals ?? []);
  if (!values.length) return `${chosen[0]?.from} <= ${subject} < ${chosen.at(-1)?.to}`;
  return values.length === 1
    ? `${subject} == ${values[0]}`
    : `${subject} in [${values.join(", ")}]`;
}

/** Adds a chart's clause to a filter, in place of the one that the same chart wrote before. */
export function withClause(filter: string, before: string | undefined, clause: string): string {
  const at = before ? ` and ${filter} and `.indexOf(` and ${before} and `) : -1;
  const rest =
    at < 0
      ? [filter.trim()]
      : [filter.slice(0, Math.max(0, at - 5)), filter.slice(at + (before?.length ?? 0) + 5)];
  const kept = rest
    .filter(Boolean)
    .map((part) => (/\bor\b/.test(part) && !/^\([^()]*\)$/.test(part) ? `(${part})` : part));
  return (at >= 0 && before === clause ? kept : [...kept, clause]).join(" and ");
}

export interface Completion {
  label: string;
  detail: string;
  /** The whole filter once it is accepted, and where the caret then is. */
  text: string;
  caret: number;
}

export function completions(text: string, caret: number, columns: Column[]): Completion[] {
  const before = text.slice(0, caret);
  const open = before.replace(/"[^"]*"|'[^']*'|`[^`]*`/g, (closed) => " ".repeat(closed.length));
  const typed = /`[^`]*$|[\p{L}_][\p{L}\d_/.]*$/u.exec(open)?.[0];
  if (!typed || /["']/.test(open.slice(0, open.length - typed.length))) return [];
  const needle = typed.replace("`", "").toLowerCase();
  if (["and", "or", "not", "in"].includes(typed)) return [];
  const complete = (label: string, inserted: string, detail: string): Completion => {
    const head = before.slice(0, -typed.length) + inserted;
    const tail = text.slice(caret).replace(typed.startsWith("`") ? /^`/ : /^$/, "");
    return { label, detail, text: head + tail, caret: head.length };
  };
  const place = (column: Column) => column.name.toLowerCase().indexOf(needle);
  const names = columns
    .filter((column) => place(column) >= 0)
    .sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)))
    .slice(0, 8)
    .map((column) => complete(column.name, column.quoted, column.type));
  const calls = FILTER_FUNCTIONS.filter((name) => name.startsWith(typed)).map((name) =>
    complete(`${name}()`, `${name}(`, ""),
  );
  return [...names, ...calls].filter((completion) => completion.text !== text);
}
