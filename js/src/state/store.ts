/** The state of one view. Each part has a file here; this one holds what spans several. */

import { batch } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Lane } from "../channel";
import type { Address, FindingCard, FirstPaint, Model } from "../protocol";
import { Columns } from "./columns";
import { Findings } from "./findings";
import { Kernel, type Trait } from "./kernel";
import { Listing } from "./listing";
import { Marking } from "./marking";
import { Memory } from "./memory";
import { type MarkedBox, Panels } from "./panels";
import { BackgroundScan } from "./scan";
import { Selection } from "./selection";
import { Trace } from "./trace";

export class Store {
  readonly kernel: Kernel;
  readonly height: Trait<number>;
  readonly columns: Columns;
  readonly trace: Trace;
  readonly findings: Findings;
  readonly marking: Marking;
  readonly listing: Listing;
  readonly selection: Selection;
  readonly panels: Panels;
  readonly scan: BackgroundScan;
  readonly memory = new Memory();
  private readonly checking: Lane;

  constructor(model: Model, first: FirstPaint) {
    const kernel = new Kernel(model, first);
    this.kernel = kernel;
    this.height = kernel.trait("height");
    this.columns = new Columns(kernel);
    this.trace = new Trace(kernel);
    this.findings = new Findings(kernel, this.trace);
    this.marking = new Marking(kernel);
    this.listing = new Listing(kernel, this.findings, this.marking);
    this.selection = new Selection(kernel, this.listing);
    this.panels = new Panels(kernel, this.selection);
    this.scan = new BackgroundScan(kernel, this.listing);
    this.checking = kernel.lane();
    // A notice is about the user's last action, so it goes when they move on.
    kernel.onChange(
      () => `${this.selection.choices.value} ${this.listing.shown.value.key}`,
      () => this.notify(""),
    );
  }

  get status() {
    return this.kernel.status;
  }

  get overview() {
    return this.kernel.overview.value;
  }

  notify(text: string): void {
    this.kernel.notice.value = text;
  }

  /** From another tab: the table, with this record selected and in view. */
  showRecord(address: Address, marked: MarkedBox | null = null): void {
    batch(() => {
      this.panels.open("Table");
      this.panels.markedBox.value = marked;
      if (marked) this.panels.showsBytes.value = false;
      this.selection.name(address);
    });
  }

  /** The table, narrowed to the records of a finding, with the first of them selected. */
  showFinding({ id, columns }: FindingCard): void {
    batch(() => {
      this.selection.release();
      this.listing.setFilter("");
      this.listing.setFinding(id);
      this.panels.open("Table");
      this.columns.reveal.value = columns[0] ?? "";
    });
  }

  /** Lists only the marked records, or all again. The tabs that list nothing give way. */
  showMarked(isOn: boolean): void {
    batch(() => {
      this.listing.setMarked(isOn);
      if (isOn) this.listing.setFilter("");
      if (this.panels.tab.value === "Problems") this.panels.open("Table");
    });
  }

  showStatistics(column: string): void {
    batch(() => {
      this.panels.examine(column);
      this.columns.reveal.value = column;
    });
  }

  /** Has the kernel look whether the files have changed. Its answer comes in the status. */
  checkFiles(): void {
    if (!this.status.fileChange) this.checking.ask("checkFiles", {}, () => {});
  }

  async reload(): Promise<void> {
    const { error } = await this.kernel.channel.request("reload", {});
    this.notify(error?.text ?? "");
  }
}

export const StoreContext = createContext<Store | null>(null);

export function useStore(): Store {
  return useContext(StoreContext) as Store;
}

/** Like `useSignal`, for state that is kept while another tab is open. See `Memory.recall`. */
export function useRemembered<T>(name: string, initial: T, validFor = "") {
  return useStore().memory.recall(name, initial, validFor);
}
