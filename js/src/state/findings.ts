/** The diagnosis and the answer to a pasted text, kept up with the scan. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Lane } from "../channel";
import type { Answer, Diagnosis, Failure, FindingCard, Progress } from "../protocol";
import type { Kernel } from "./kernel";
import type { Trace } from "./trace";

const WHILE_SCANNING_MS = 2000;
const TYPING_MS = 350;

export class Findings {
  readonly diagnosis: Signal<Diagnosis | null>;
  readonly isDiagnosisCurrent = signal(true);
  readonly diagnosisFailure = signal<Failure | null>(null);
  /** What is in the box. */
  readonly text: Signal<string>;
  readonly answer: Signal<Answer | null>;
  /** Whether the answer is to the text in the box, and to the data as it is read. */
  readonly isAnswerCurrent = signal(true);
  readonly progress = signal<Progress | null>(null);
  readonly failure = signal<Failure | null>(null);
  readonly all = computed(() => [
    ...this.trace.findings.value.map(({ card }) => card),
    ...(this.answer.value?.findings ?? []),
    ...(this.diagnosis.value?.findings ?? []),
  ]);
  /** The errors and warnings that the tab's badge, the tree and the cells point to. */
  readonly serious = computed(() =>
    [
      ...(this.answer.value?.kind === "spec" ? this.answer.value.findings : []),
      ...(this.diagnosis.value?.findings ?? []),
    ].filter(({ severity }) => severity !== "note"),
  );
  readonly byColumn = computed(() => {
    const worst = new Map<string, FindingCard>();
    for (const finding of this.serious.value) {
      for (const column of finding.columns)
        if (worst.get(column)?.severity !== "error") worst.set(column, finding);
    }
    return worst;
  });
  private readonly diagnosing: Lane;
  private readonly asking: Lane;
  /** A text that the kernel has yet to answer. */
  private unanswered: string | undefined;
  private typing: ReturnType<typeof setTimeout> | undefined;

  constructor(
    kernel: Kernel,
    private readonly trace: Trace,
  ) {
    const { first } = kernel;
    this.diagnosis = signal(first.diagnosis);
    this.answer = signal(first.answer);
    this.text = signal(first.answer?.text ?? "");
    this.diagnosing = kernel.lane();
    this.asking = kernel.lane();
    const timer = setInterval(() => kernel.status.isResting || this.diagnose(), WHILE_SCANNING_MS);
    kernel.onClose(() => clearInterval(timer));
    kernel.onChange(
      () => kernel.status.isResting && kernel.status.overviewVersion,
      () => this.refresh(),
    );
    kernel.onChange(
      () => kernel.dataVersion.value,
      () => {
        this.isDiagnosisCurrent.value = false;
        this.isAnswerCurrent.value = false;
        this.refresh();
      },
    );
    this.refresh();
  }

  /** Takes a new error or spec, and asks about it once the typing pauses. */
  edit(text: string): void {
    this.asking.cancel();
    this.unanswered = text;
    batch(() => {
      this.text.value = text;
      this.isAnswerCurrent.value = false;
    });
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.ask(), TYPING_MS);
  }

  diagnose(): void {
    this.diagnosing.ask("diagnosis", {}, ({ result, error }, isLatest) => {
      if (error?.isStale) return;
      batch(() => {
        this.diagnosisFailure.value = error ?? null;
        if (result) this.diagnosis.value = result;
        if (result) this.isDiagnosisCurrent.value = true;
      });
      if (result?.isWorking && isLatest) this.diagnose();
    });
  }

  private refresh(): void {
    this.diagnose();
    this.ask();
  }

  private ask(): void {
    const text = this.unanswered;
    this.asking.ask("answer", { text }, ({ result, error, pending }, isLatest) => {
      if (!isLatest) return;
      this.progress.value = pending ?? null;
      if (pending || error?.isStale) return;
      this.unanswered = undefined;
      batch(() => {
        if (error || text !== undefined) this.failure.value = error ?? null;
        this.answer.value = result ?? null;
        this.isAnswerCurrent.value = true;
        // The text may have been entered before the page was reloaded, or in another view.
        if (result?.text) this.text.value = result.text;
      });
    });
  }
}
