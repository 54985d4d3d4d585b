/** Which tab and which panel are open. What is asked for shows only while it can. */

import { batch, computed, signal } from "@preact/signals";
import type { Address, Place } from "../protocol";
import type { Kernel } from "./kernel";
import type { Selection } from "./selection";

const TABS = [
  "Pipeline",
  "Table",
  "Gallery",
  "Objects",
  "Problems",
  "Compare",
  "Batch",
  "Code",
] as const;
export type Tab = (typeof TABS)[number];

/** In place of a column: all the cards of an episode are enlarged together. */
export const WHOLE_EPISODE = "*";

/** One box of one picture, which was opened from its crop. */
export interface MarkedBox {
  address: Address;
  column: string;
  frame: number;
  box: number;
}

export class Panels {
  readonly tabs = computed(() => {
    const { columns, hasBoxes } = this.kernel.overview.value;
    const isOffered: Partial<Record<Tab, boolean>> = {
      Pipeline: this.kernel.first.pipeline !== null,
      Gallery: columns.some((column) => column.isPicture),
      Objects: hasBoxes,
    };
    return TABS.filter((tab) => isOffered[tab] ?? true);
  });
  readonly tab = computed(() =>
    this.tabs.value.includes(this.chosenTab.value) ? this.chosenTab.value : "Table",
  );
  /** The column whose statistics are shown in place of the record. */
  readonly examined = computed(() => {
    const column = this.aside.value?.column ?? "";
    return this.kernel.hasColumn(column) ? column : "";
  });
  /** The place of damage whose bytes are shown in place of the record. */
  readonly damage = computed(() => this.aside.value?.place);
  /** The column whose card fills the widget. It is never set together with those two. */
  readonly enlarged = signal("");
  /** Whether the inspector shows the record's bytes, and not its features. */
  readonly showsBytes = signal(false);
  /** A record of the dataset that was given as `compare`, open in the Compare tab. */
  readonly otherRecord = signal<Address | null>(null);
  readonly markedBox = signal<MarkedBox | null>(null);
  /** The scrubber's position in the inspector's record, and that record's number of steps. */
  readonly step = signal(0);
  readonly steps = signal(0);

  private readonly chosenTab = signal<Tab>("Pipeline");
  private readonly aside = signal<{ column?: string; place?: Place } | null>(null);
  private inspected = "";

  constructor(
    private readonly kernel: Kernel,
    private readonly selection: Selection,
  ) {
    kernel.onChange(
      () => selection.choices.value,
      () => {
        this.aside.value = null;
      },
    );
    kernel.onChange(
      () => selection.address.value,
      (address) => address || this.enlarge(""),
    );
    // The Compare tab needs the kernel, so until that answers the table's first page shows.
    kernel.onChange(
      () => kernel.channel.hasAnswered.value && kernel.first.overview.other !== null,
      () => this.tab.value === "Table" && this.open("Compare"),
    );
  }

  open(tab: Tab): void {
    batch(() => {
      this.chosenTab.value = tab;
      this.enlarged.value = "";
    });
  }

  /** Opens the table, unless the gallery is open. Both have the inspector below them. */
  openRecords(): void {
    this.open(this.tab.value === "Gallery" ? "Gallery" : "Table");
  }

  /** With "", goes back to all the cards. */
  enlarge(column: string): void {
    if (column && this.tab.value !== "Compare" && !this.selection.address.value) return;
    batch(() => {
      if (column) this.aside.value = null;
      this.enlarged.value = column;
    });
  }

  examine(column: string): void {
    this.showAside({ column });
  }

  showDamage(place: Place): void {
    this.showAside({ place });
  }

  /** Closes the topmost panel. */
  back(): void {
    if (this.enlarged.value) this.enlarged.value = "";
    else if (this.tab.value === "Compare") this.otherRecord.value = null;
    else this.aside.value = null;
  }

  /** Tells the scrubber which record the inspector shows. Another record starts at `first`. */
  inspect(record: string, steps: number, first: number): void {
    const step = record === this.inspected ? this.step.peek() : first;
    this.inspected = record;
    batch(() => {
      this.steps.value = steps;
      this.step.value = Math.max(0, Math.min(step, steps - 1));
    });
  }

  private showAside(aside: { column?: string; place?: Place }): void {
    batch(() => {
      this.openRecords();
      this.aside.value = aside;
    });
  }
}
