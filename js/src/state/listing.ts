/**
 * Which records are listed. The list that the user asks for replaces the one on show only once the
 * kernel has accepted it, so a mistake in the filter loses nothing.
 */

import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Lane, Requester } from "../channel";
import type { Failure, ListState, Query, Sort } from "../protocol";
import type { Findings } from "./findings";
import type { Kernel, Trait } from "./kernel";
import type { Marking } from "./marking";
import { RowCache } from "./row-cache";

const UNKNOWN: ListState = { total: 0, isExact: false, doing: "", progress: 0, hint: null };
const FILTERS_REMEMBERED = 8;

/** The rows of one query, at one version of the data. */
export class RowList {
  readonly state = signal(UNKNOWN);
  readonly failure = signal<Failure | null>(null);
  readonly rows: RowCache;
  readonly tiles: RowCache;
  readonly key: string;
  /** Equal for lists of the same records, whatever their order. */
  readonly membersKey: string;
  /** Equal for lists in which a scroll position means the same. */
  readonly orderKey: string;

  constructor(
    requester: Requester,
    readonly query: Query,
    dataVersion: string,
  ) {
    this.rows = new RowCache(requester, "rows", query, this.state);
    this.tiles = new RowCache(requester, "tiles", query, this.state);
    this.key = JSON.stringify([query, dataVersion]);
    const isMarked = query.marked !== undefined;
    this.membersKey = JSON.stringify([query.scope, query.finding?.id, isMarked, query.filter]);
    this.orderKey = JSON.stringify([this.membersKey, query.sort]);
  }
}

export class Listing {
  /** The filter that was entered last. It may have a mistake. */
  readonly filter: Signal<string>;
  /** The list on show. Every tab follows its query. */
  readonly shown: Signal<RowList>;
  /** The list that was asked for last. */
  readonly latest: Signal<RowList>;
  readonly isChanging = computed(() => this.latest.value !== this.shown.value);
  readonly filterError = computed(() => this.mistakeIn(this.filter.value));

  // A choice counts only while the thing that it names exists.
  readonly finding = computed(() => {
    const found = this.findings.all.value.find(({ id }) => id === this.chosenFinding.value);
    return found?.records ? { id: found.id, records: found.records } : undefined;
  });
  /** The version of the marks, while only they are listed. */
  readonly marked = computed(() =>
    this.choseMarked.value && this.marking.count.value
      ? this.kernel.status.marksVersion
      : undefined,
  );
  readonly scope = computed(() => {
    const { scopes } = this.kernel.overview.value;
    const found = scopes.find(({ id }) => id === this.chosenScope.value);
    return found && !this.finding.value && this.marked.value === undefined ? found.id : "";
  });
  readonly sort = computed(() => {
    const sort = this.chosenSort.value;
    return sort && this.kernel.hasColumn(sort.column) ? sort : null;
  });

  private readonly chosenScope = signal("");
  private readonly chosenFinding = signal("");
  private readonly choseMarked = signal(false);
  private readonly chosenSort = signal<Sort | null>(null);
  private readonly mistakes = signal<ReadonlyMap<string, Failure>>(new Map());
  /** The filters that were accepted, the latest first. */
  private accepted: string[] = [];
  private readonly trait: Trait<string>;
  private readonly lane: Lane;

  constructor(
    private readonly kernel: Kernel,
    private readonly findings: Findings,
    private readonly marking: Marking,
  ) {
    const { first } = kernel;
    this.lane = kernel.lane();
    this.trait = kernel.trait("filter");
    this.filter = signal(this.trait.value);
    const query = { scope: "", filter: first.filter, sort: null };
    const painted = new RowList(kernel.channel, query, first.status.dataVersion);
    if (first.rows) painted.rows.store(first.rows, first.columns);
    this.shown = signal(painted);
    this.latest = signal(painted);

    kernel.onChange(
      () => this.trait.value,
      (text) => this.setFilter(text),
    );
    kernel.onChange(
      () => JSON.stringify([this.query(), kernel.dataVersion.value]),
      () => this.ask(),
    );
    kernel.onChange(
      () => kernel.dataVersion.value,
      () => this.setFinding(""),
    );
    kernel.onChange(
      () => !this.finding.value,
      (isGone) => isGone && this.setFinding(""),
    );
    // Marks that Python has set reach the status only with the next reply.
    kernel.onChange(
      () => marking.numbers.value,
      ({ size }) => (size ? this.choseMarked.value && this.refresh() : this.setMarked(false)),
    );
    kernel.onChange(
      () => kernel.status.numberedParts,
      () => this.shown.value.rows.forgetUnnumbered(),
    );
    kernel.onChange(
      () => kernel.status,
      () =>
        this.latest.value.state.value.isExact || this.latest.value.failure.value || this.refresh(),
    );
    this.ask();
  }

  setFilter(text: string): void {
    this.filter.value = text;
    this.publishFilter();
  }

  /** Puts the filter of the rows on show back in the box. */
  restoreFilter(): void {
    this.setFilter(this.shown.value.query.filter);
  }

  setScope(id: string): void {
    this.chosenScope.value = id;
  }

  /** Lists only the records of a finding, for as long as it stands. */
  setFinding(id: string): void {
    batch(() => {
      this.chosenFinding.value = id;
      if (id) this.choseMarked.value = false;
    });
  }

  /** Lists only the marked records, for as long as there are any. */
  setMarked(isOn: boolean): void {
    batch(() => {
      this.choseMarked.value = isOn;
      if (isOn) this.chosenFinding.value = "";
    });
  }

  setSort(sort: Sort | null): void {
    this.chosenSort.value = sort;
  }

  listAll(): void {
    batch(() => {
      this.setScope("");
      this.setFinding("");
      this.setMarked(false);
      this.setFilter("");
    });
  }

  /** Asks how far the latest list has got, which also moves its filter or sort on. */
  refresh(): void {
    const list = this.latest.peek();
    this.lane.ask("list", { query: list.query }, ({ result, error }) => {
      if (list !== this.latest.peek() || error?.isStale) return;
      if (error?.span) return this.reject(list.query.filter, error);
      batch(() => {
        list.failure.value = error ?? null;
        if (result) list.state.value = result;
        if (result && !result.hint) this.accept(list);
      });
      if (result?.doing && !this.kernel.status.isPaused) this.refresh();
    });
  }

  /** What the user asks for, with the last good filter in place of one that has a mistake. */
  private query(): Query {
    const filter = [this.filter.value, ...this.accepted].find((text) => !this.mistakeIn(text));
    return {
      scope: this.scope.value,
      filter: filter ?? "",
      sort: this.sort.value,
      finding: this.finding.value,
      marked: this.marked.value,
    };
  }

  private ask(): void {
    const wanted = new RowList(this.kernel.channel, this.query(), this.kernel.dataVersion.peek());
    this.latest.value = wanted.key === this.shown.peek().key ? this.shown.peek() : wanted;
    this.refresh();
  }

  private accept(list: RowList): void {
    const { filter } = list.query;
    const others = this.accepted.filter((text) => text !== filter);
    this.accepted = [filter, ...others].slice(0, FILTERS_REMEMBERED);
    this.shown.value = list;
    this.publishFilter();
  }

  /** Python hears of a filter once it is in force, so `view.filter` never holds a typing slip. */
  private publishFilter(): void {
    const text = this.filter.peek();
    if (text === this.shown.peek().query.filter) this.trait.write(text);
  }

  private reject(filter: string, error: Failure): void {
    this.mistakes.value = new Map(this.mistakes.value).set(this.mistakeKey(filter), error);
  }

  private mistakeIn(filter: string): Failure | null {
    return this.mistakes.value.get(this.mistakeKey(filter)) ?? null;
  }

  /** A name that is wrong here may be right in other records, or after a reload. */
  private mistakeKey(filter: string): string {
    const place = [this.kernel.dataVersion.value, this.scope.value, this.finding.value?.id];
    return JSON.stringify([place, this.marked.value, filter]);
  }
}
