/** Tokens as spans of running text, for a cell of the table and for the inspector. */

import { visible } from "../format";
import type { Token } from "../protocol";

/** Its id, and its spelling in the vocabulary. */
export function describeToken({ id, name, text, mark, isIgnored }: Token): string {
  const spelling = mark === "unknown" ? "" : (name ?? text?.trim());
  return [
    `id ${id}`,
    spelling && `“${visible(spelling)}”`,
    mark === "unknown" && "(not in the vocabulary)",
    isIgnored && "(ignored)",
  ]
    .filter(Boolean)
    .join(" ");
}

const isTextless = (token: Token) => token.id.startsWith("-");

/** What stands for a token that is set apart from its neighbours, where spaces would not show. */
function label(token: Token): string {
  if (token.text === undefined || isTextless(token)) return token.id;
  const text = visible(token.text);
  return text.trim() || "␣".repeat(text.length) || "…";
}

interface SpanProps {
  token: Token;
  isAlone?: boolean;
  at?: number;
  title?: string;
}

export function TokenSpan({ token, isAlone, at, title }: SpanProps) {
  const isBare = token.text === undefined;
  const classes = ["token", isBare && "is-id", token.isIgnored && "is-ignored"];
  const text = isTextless(token) ? "·" : visible(token.text ?? "");
  return (
    <span
      class={[...classes, token.mark && `is-${token.mark}`].filter(Boolean).join(" ")}
      data-at={at}
      title={title ?? describeToken(token)}
    >
      {isAlone || isBare ? label(token) : token.mark ? text.trim() : text}
    </span>
  );
}

/** Tokens that share one character are one span. With no `start`, the text keeps to one line. */
export function TokenText({ tokens, start }: { tokens: Token[]; start?: number }) {
  let shared: Token[] = [];
  const spans = tokens.flatMap((token, at) => {
    shared.push(token);
    const next = tokens[at + 1];
    if (token.text === "" && !isTextless(token) && next && !isTextless(next)) return [];
    const title = shared.map(describeToken).join("\n");
    shared = [];
    const place = start === undefined ? undefined : start + at;
    return [
      token.mark && token.text?.startsWith(" ") && " ",
      <TokenSpan key={`${at}`} token={token} at={place} title={title} />,
      place !== undefined && token.text?.endsWith("\n") && "\n",
    ];
  });
  return <>{spans}</>;
}
