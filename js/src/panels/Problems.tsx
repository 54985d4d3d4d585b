import { counted, grouped, visible } from "../format";
import { useScrollMemory } from "../hooks";
import { CellContent } from "../parts/CellContent";
import { Awaiting, CopyButton, IconButton, Sentence, Trouble, Working } from "../parts/controls";
import type { Address, Answer, FindingCard } from "../protocol";
import { outdatedUnless, useReply } from "../requests";
import { useStore } from "../state/store";

const PAIRS_DRAWN = 8;

function Mismatch({ bars }: Pick<FindingCard, "bars">) {
  const longest = Math.max(1, ...bars.map((bar) => bar.amount));
  return (
    <div class="mismatch">
      {bars.map(({ label, amount, text, tone }) => (
        <p key={`${label} ${text}`}>
          <span class="muted">{label}</span>
          <span>
            <i class={tone} style={{ width: `max(2px, ${(45 * amount) / longest}%)` }} />
            <code>{visible(text)}</code>
          </span>
        </p>
      ))}
    </div>
  );
}

/** A usual record beside an odd one, where they are worth looking at. */
function Pair({ column, addresses }: { column: string; addresses: Address[] }) {
  const store = useStore();
  const sides = useReply("pair", { column, addresses }).result?.sides;
  if (!sides?.some(({ cell }) => cell.type === "picture")) return null;
  return (
    <div class="pair">
      {sides.map(({ label, cell, readAs }, at) => (
        <button
          key={label}
          type="button"
          class={at ? "odd" : ""}
          onClick={() => store.showRecord(addresses[at] as Address)}
        >
          <span>
            <CellContent cell={cell} />
          </span>
          {at ? "odd" : "usual"}: record {label}
          {readAs && <code>as {readAs.replaceAll(" ", "")}</code>}
        </button>
      ))}
    </div>
  );
}

export function Finding({ finding, hasPair }: { finding: FindingCard; hasPair: boolean }) {
  const store = useStore();
  const { severity, title, detail, fix, snippet, bars, records, place, pair } = finding;
  const [column] = finding.columns;
  return (
    <article class="finding" aria-label={title}>
      <span class={`dot ${severity}`} role="img" aria-label={severity} title={severity} />
      <div class="says">
        <b>{title}</b>
        {finding.line !== null && <p class="muted">line {finding.line}</p>}
        {detail && (
          <p>
            <Sentence text={detail} />
          </p>
        )}
        {bars.length > 0 && <Mismatch bars={bars} />}
        {fix && (
          <p class="fix">
            <Sentence text={fix} />
          </p>
        )}
        {snippet && (
          <div class="snippet">
            <pre>{snippet}</pre>
            <CopyButton text={() => snippet} />
          </div>
        )}
        {finding.repair && (
          <div class="snippet" role="note" aria-label="Repair">
            <pre>{finding.repair}</pre>
            <CopyButton text={() => finding.repair} />
          </div>
        )}
      </div>
      <div class="aside">
        {records > 0 && (
          <button type="button" class="link" onClick={() => store.showFinding(finding)}>
            Show {counted(records, "record")}
          </button>
        )}
        {!records && column && (
          <button type="button" class="link" onClick={() => store.showStatistics(column)}>
            Show feature
          </button>
        )}
        {place && (
          <button type="button" class="link" onClick={() => store.panels.showDamage(place)}>
            Show bytes
          </button>
        )}
        {hasPair && pair && column && <Pair column={column} addresses={pair} />}
      </div>
    </article>
  );
}

const listed = (findings: FindingCard[]) =>
  findings.map((finding, at) => (
    <Finding key={`${finding.id} ${at}`} finding={finding} hasPair={at < PAIRS_DRAWN} />
  ));

function Coverage({ covers, isAll }: { covers: number; isAll: boolean }) {
  const amount = counted(covers, "record");
  return <span class="muted">in {isAll ? `all ${amount}` : `the ${amount} scanned so far`}</span>;
}

function Answered({ answer: { kind, findings, covers, unchecked } }: { answer: Answer }) {
  const store = useStore();
  const { isExact, records } = store.status;
  const isCurrent = store.findings.isAnswerCurrent.value;
  const hasError = findings.some(({ severity }) => severity === "error");
  const passes = kind === "spec" && !hasError && !unchecked.length;
  const verdict = passes
    ? "The spec fits"
    : hasError
      ? "Where the spec fails"
      : "No error in the part that was checked";
  const title = kind === "error" ? "Likely causes" : verdict;
  return (
    <section aria-label="Answer" class={outdatedUnless(isCurrent)}>
      <h4 class={passes && isCurrent ? "passes" : ""}>
        <b>{title}</b> <Coverage covers={covers} isAll={isExact && covers >= records} />
      </h4>
      {unchecked.length > 0 && <p class="unchecked muted">Not checked: {unchecked.join("; ")}.</p>}
      {listed(findings)}
    </section>
  );
}

function AskBox() {
  const { findings } = useStore();
  const [text, answer, progress] = [
    findings.text.value,
    findings.answer.value,
    findings.progress.value,
  ];
  const isFromPython = !text && answer?.kind === "spec" && !answer.text;
  return (
    <div class="ask">
      <textarea
        aria-label="Error or parsing code"
        placeholder={
          isFromPython
            ? "Checking the spec that was given in Python. Paste an error or other code to replace it."
            : "Paste a TensorFlow error, or your parsing code. It is read, never run."
        }
        rows={Math.min(6, Math.max(2, text.trimEnd().split("\n").length))}
        spellcheck={false}
        value={text}
        onInput={(event) => findings.edit(event.currentTarget.value)}
      />
      {(text || isFromPython) && (
        <IconButton icon="close" label="Clear" onClick={() => findings.edit("")} />
      )}
      {progress && <Working {...progress} />}
      {findings.failure.value && (
        <p class="wrong" role="alert">
          {findings.failure.value.text}
        </p>
      )}
    </div>
  );
}

export function Problems() {
  const { findings } = useStore();
  const [answer, diagnosis] = [findings.answer.value, findings.diagnosis.value];
  const failure = findings.diagnosisFailure.value;
  const unlisted = diagnosis ? diagnosis.count - diagnosis.findings.length : 0;
  const scroll = useScrollMemory<HTMLElement>("problems");
  return (
    <section class="sheet problems" aria-label="Problems" {...scroll}>
      <AskBox />
      {answer?.kind && <Answered answer={answer} />}
      {failure && <Trouble error={failure} retry={() => findings.diagnose()} />}
      {!diagnosis && !failure && <Awaiting />}
      {diagnosis && (
        <section aria-label="Diagnosis" class={outdatedUnless(findings.isDiagnosisCurrent.value)}>
          <h4 class={!diagnosis.count && diagnosis.isFinal ? "passes" : ""}>
            <b>{diagnosis.count ? "From the files alone" : "The files show nothing wrong"}</b>{" "}
            <Coverage covers={diagnosis.covers} isAll={diagnosis.isFinal} />
          </h4>
          {listed(diagnosis.findings)}
          {unlisted > 0 && (
            <p class="placeholder">view.dataset.diagnose() has {grouped(unlisted)} more.</p>
          )}
        </section>
      )}
    </section>
  );
}
