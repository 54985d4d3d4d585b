/**
 * The selected record, and its row in the list on show. The kernel finds that row, so it is known
 * whether or not the row has been fetched.
 */

import { batch, computed, signal } from "@preact/signals";
import type { Lane } from "../channel";
import {
  type Address,
  type Location,
  type Origin,
  type Outcome,
  type Progress,
  type Selected,
  sameAddress,
} from "../protocol";
import { clamp } from "../scroll";
import type { Kernel, Trait } from "./kernel";
import type { Listing, RowList } from "./listing";

export class Selection {
  private readonly addressText = computed(() => JSON.stringify(this.trait.value.address));
  /** Null if no record is listed. It is the same object for as long as it is the same record. */
  readonly address = computed(() => JSON.parse(this.addressText.value) as Address | null);
  /** Null if the record is outside the list, and undefined until the kernel has said. */
  readonly row = signal<number | null | undefined>(undefined);
  /** Whether the list has changed, and the selection may yet have to follow it. */
  readonly isUnsettled = signal(false);
  /** A row to bring into view. Each new object is a new request. */
  readonly reveal = signal<{ row: number } | null>(null);
  /** How far the search for a record or a row has got. */
  readonly progress = signal<Progress | null>(null);
  /** Counts the user's choices of a record, as opposed to changes that follow the list. */
  readonly choices = signal(0);

  private readonly trait: Trait<Selected>;
  private readonly locator: Lane;
  private readonly finder: Lane;
  /** The record that `row` is about. */
  private located: Address | null;
  /** The row that the keys have moved to, while its record is being asked for. */
  private target: number | null = null;
  /** Moves that were made before the row was known. */
  private deferred = 0;
  private resume: (() => void) | null = null;

  constructor(
    private readonly kernel: Kernel,
    private readonly listing: Listing,
  ) {
    this.trait = kernel.trait("_selection");
    this.locator = kernel.lane();
    this.finder = kernel.lane();
    this.located = this.address.peek();
    kernel.onChange(
      () => listing.shown.value,
      (list, old) =>
        this.follow(list, list.membersKey !== old.membersKey, list.orderKey !== old.orderKey),
    );
    kernel.onChange(
      () => this.address.value,
      (address) => address === this.located || sameAddress(address, this.located) || this.locate(),
    );
    kernel.onChange(
      () => kernel.status.isPaused,
      (isPaused) => isPaused || this.resume?.(),
    );
    this.locate(this.trait.value.origin === "named" ? "named" : "picked");
  }

  /** A row of the list, chosen with the pointer or the keys. */
  pick(address: Address, row: number): void {
    this.cancel();
    this.locator.cancel();
    batch(() => {
      this.settle(address, row, "picked");
      this.reveal.value = { row };
      this.choices.value++;
    });
  }

  /** A record that stays selected even where it is outside the list. */
  name(address: Address): void {
    this.cancel();
    batch(() => {
      this.trait.write({ address, origin: "named" });
      this.locate();
      this.choices.value++;
    });
  }

  /** Lets the next list select its first row, whatever the user chose before. */
  release(): void {
    this.trait.write({ address: this.address.peek(), origin: "default" });
    this.choices.value++;
  }

  goTo(number: number): void {
    this.finder.ask("address", { number }, (reply, isLatest) => {
      if (isLatest && this.hasResult(reply)) this.name(reply.result.address);
    });
  }

  moveBy(rows: number): void {
    const from = this.target ?? this.row.value;
    if (from === undefined) this.deferred += rows;
    else this.moveTo(from === null ? 0 : from + rows);
  }

  moveTo(wanted: number): void {
    const { state, rows, tiles } = this.listing.shown.value;
    if (!state.value.total) return;
    const row = clamp(wanted, 0, state.value.total - 1);
    const address = (rows.get(row) ?? tiles.get(row))?.address;
    if (address) {
      this.pick(address, row);
      return;
    }
    this.target = row;
    this.reveal.value = { row };
    this.pickRow(row);
  }

  /** Waits for the count, the filter or the sort to finish. */
  moveToEnd(): void {
    const { total, isExact } = this.listing.shown.value.state.value;
    if (isExact) this.moveTo(total);
    else this.pickRow(-1);
  }

  /** Gives up the search for a record or a row. */
  cancel(): void {
    this.finder.cancel();
    this.target = null;
    this.deferred = 0;
    this.progress.value = null;
  }

  private pickRow(row: number): void {
    const list = this.listing.shown.value;
    this.finder.ask("rowAt", { query: list.query, row }, (reply, isLatest) => {
      if (!isLatest) return;
      if (list !== this.listing.shown.peek()) return this.cancel();
      if (!this.hasResult(reply)) return;
      const { address, row: found } = reply.result;
      list.state.value = reply.result.list;
      if (address && found !== null) this.pick(address, found);
    });
  }

  /** Shows the progress or the failure of a search that the user started. */
  private hasResult<T>(reply: Outcome<T>): reply is Outcome<T> & { result: T } {
    this.progress.value = reply.pending ?? null;
    if (!reply.pending) this.target = null;
    if (reply.error && !reply.error.isStale) this.kernel.notice.value = reply.error.text;
    return reply.result !== undefined;
  }

  /** Finds the row of a record that was selected by its number, in Python or in another view. */
  private locate(origin: Origin = "named"): void {
    const list = this.listing.shown.peek();
    const address = this.address.peek();
    const row = list.rows.indexOf(address) ?? list.tiles.indexOf(address);
    this.located = address;
    this.row.value = row ?? undefined;
    if (row !== null) this.reveal.value = { row };
    this.ask(list, origin, row === null);
  }

  /** Keeps the selection among the rows of a new list. */
  private follow(list: RowList, hasOtherRecords: boolean, hasOtherOrder: boolean): void {
    const { origin } = this.trait.value;
    batch(() => {
      this.target = null;
      this.deferred = 0;
      this.row.value = undefined;
      this.isUnsettled.value ||= hasOtherRecords && origin !== "named";
      if (hasOtherOrder) this.reveal.value = null;
    });
    // A sort or a new type leaves the record selected, even if the user did not choose it.
    const keeps = origin === "default" && !this.isUnsettled.value;
    this.ask(list, keeps ? "picked" : origin, hasOtherRecords);
  }

  /** `origin` tells the kernel how firmly to hold on to the selected record. */
  private ask(list: RowList, origin: Origin, reveals: boolean): void {
    const selected = { address: this.address.peek(), origin };
    this.resume = null;
    this.locator.ask("locate", { query: list.query, selected }, ({ result }, isLatest) => {
      if (!isLatest || !result) return;
      if (result.isKnown) this.arrive(list, result, reveals);
      else this.resume = () => this.ask(list, origin, reveals);
    });
  }

  private arrive(list: RowList, { address, row, list: state }: Location, reveals: boolean): void {
    const isKept = sameAddress(address, this.address.peek());
    batch(() => {
      list.state.value = state;
      this.settle(address, row, isKept ? this.trait.value.origin : "default");
      if (reveals && row !== null) this.reveal.value = { row };
    });
    const moves = this.deferred;
    this.deferred = 0;
    if (moves) this.moveBy(moves);
  }

  private settle(address: Address | null, row: number | null, origin: Origin): void {
    this.located = address;
    this.resume = null;
    this.row.value = row;
    this.isUnsettled.value = false;
    this.trait.write({ address, origin });
  }
}
