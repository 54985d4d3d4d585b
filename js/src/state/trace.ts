/** The trace of the view's pipeline, if it has one. The kernel works on it only while asked to. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Lane } from "../channel";
import type { Address, Failure, Flow, FlowFinding } from "../protocol";
import type { Kernel } from "./kernel";

export class Trace {
  readonly flow: Signal<Flow | null>;
  readonly failure = signal<Failure | null>(null);
  readonly findings = computed(() => this.flow.value?.findings ?? []);
  /** The position of the stage that is open. */
  readonly stage = computed(() => {
    const [chosen, flow] = [this.chosenStage.value, this.flow.value];
    return chosen !== null && flow?.stages[chosen] ? chosen : (flow?.opensAt ?? 0);
  });
  /** The finding whose records are followed, also through the stages that are not at fault. */
  readonly finding = computed<FlowFinding | undefined>(() => {
    const all = this.findings.value;
    return all.find(({ card }) => card.id === this.chosenFinding.value) ?? all[0];
  });
  /** The records that the user chose in place of the finding's own. */
  readonly record = signal<Address | null>(null);
  readonly other = signal<Address | null>(null);

  private readonly chosenStage = signal<number | null>(null);
  private readonly chosenFinding = signal("");
  private readonly lane: Lane;

  constructor(private readonly kernel: Kernel) {
    this.flow = signal(kernel.first.pipeline?.flow ?? null);
    this.lane = kernel.lane();
    kernel.onChange(
      () => [kernel.dataVersion.value, kernel.status.isPaused, kernel.status.hasBudget].join(),
      () => this.refresh(),
    );
    kernel.onChange(
      () => `${this.finding.value?.card.id} ${kernel.status.fileChange}`,
      () => this.forgetRecords(),
    );
    this.refresh();
  }

  openStage(stage: number): void {
    const own = this.findings.value.filter((finding) => finding.stage === stage);
    batch(() => {
      this.chosenStage.value = stage;
      if (own[0] && this.finding.value?.stage !== stage) this.chosenFinding.value = own[0].card.id;
    });
  }

  openFinding({ card, stage }: FlowFinding): void {
    batch(() => {
      this.chosenStage.value = stage;
      this.chosenFinding.value = card.id;
    });
  }

  refresh(): void {
    if (!this.kernel.first.pipeline) return;
    this.lane.ask("flow", {}, ({ result, error }, isLatest) => {
      if (error?.isStale) return;
      batch(() => {
        this.failure.value = error ?? null;
        if (result) this.flow.value = result;
      });
      if (result?.coverage.isWorking && isLatest) this.refresh();
    });
  }

  private forgetRecords(): void {
    batch(() => {
      this.record.value = null;
      this.other.value = null;
    });
  }
}
