/** Token ids as running text: each document apart, and targets under their inputs. */

import { useMemo, useState } from "preact/hooks";
import { counted, grouped, seriesColour, visible } from "../format";
import { Pager } from "../parts/controls";
import { describeToken, TokenSpan, TokenText } from "../parts/TokenText";
import type { PaddingRun, TokenRun, TokensPreview } from "../protocol";
import type { PreviewProps } from "./props";

export function Tokens({ preview, subject, change }: PreviewProps<"tokens">) {
  const [isAligned, setAligned] = useState(true);
  const [pointed, setPointed] = useState<number | null>(null);
  // A page has a thousand tokens, which need not be drawn again as the pointer moves.
  const runs = useMemo(
    () =>
      preview.runs.map((run) =>
        "padding" in run ? (
          <Padding key={run.start} run={run} />
        ) : (
          <Document key={run.start} run={run} isAligned={isAligned} />
        ),
      ),
    [preview, isAligned],
  );
  const point = ({ target }: Event) => {
    const at = (target as HTMLElement).closest<HTMLElement>("[data-at]")?.dataset.at;
    setPointed(at === undefined ? null : Number(at));
  };
  return (
    <>
      <div class="stage tokens" onPointerOver={point} onPointerLeave={() => setPointed(null)}>
        {runs}
      </div>
      <div class="tools token-tools">
        <span class="token-status">{detail(preview, pointed) ?? summary(preview)}</span>
        {preview.inputs && (
          <label title={`Show each target under its token of ${preview.inputs}`}>
            <input type="checkbox" checked={isAligned} onChange={() => setAligned(!isAligned)} />
            inputs
          </label>
        )}
        <Pager
          page={subject.options.page ?? 0}
          pages={preview.pages}
          onChange={(page) => change({ page })}
        />
      </div>
    </>
  );
}

function Document({ run, isAligned }: { run: TokenRun; isAligned: boolean }) {
  const { number, start, tokens, inputs } = run;
  return (
    <div class="document" style={{ "--colour": seriesColour(Math.max(0, number - 1)) }}>
      {number > 0 && (
        <span class="document-number" title={`Document ${number}: ${counted(run.length, "token")}`}>
          {number}
        </span>
      )}
      {inputs && isAligned ? (
        <p class="token-pairs">
          {tokens.map((token, at) => (
            <span key={`${start + at}`} class="token-pair" data-at={start + at}>
              <TokenSpan token={inputs[at] ?? token} isAlone />
              <TokenSpan token={token} isAlone />
            </span>
          ))}
        </p>
      ) : (
        <p class="token-text" dir="auto">
          <TokenText tokens={tokens} start={start} />
        </p>
      )}
    </div>
  );
}

function Padding({ run }: { run: PaddingRun }) {
  const filler = run.filler && ` of ${visible(run.filler)}`;
  return (
    <p class="token-padding" title={`From [${run.start}], padding${filler}`}>
      {grouped(run.padding)} padding
    </p>
  );
}

function summary({ length, documents, ignored, padded }: TokensPreview): string {
  return [
    counted(length, "token") + (documents > 1 ? ` in ${counted(documents, "document")}` : ""),
    ignored > 0 && `${grouped(ignored)} ignored`,
    padded > 0 && `${grouped(padded)} padding`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function detail({ runs }: TokensPreview, at: number | null): string | undefined {
  const run = runs.filter(({ start }) => at !== null && start <= at).at(-1);
  if (at === null || !run || "padding" in run) return undefined;
  const [input, token] = [run.inputs?.[at - run.start], run.tokens[at - run.start]];
  if (!token) return undefined;
  const position = token.position === undefined ? "" : ` · position ${token.position}`;
  return `[${at}] ${input ? `${describeToken(input)} → ` : ""}${describeToken(token)}${position}`;
}
