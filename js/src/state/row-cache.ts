/** The rows fetched so far for one list, and the fetching of those that are in view. */

import { batch, type Signal, signal } from "@preact/signals";
import { Lane, type Requester } from "../channel";
import {
  type Address,
  type Cell,
  type Failure,
  type ListState,
  type Page,
  type Progress,
  type Query,
  type Row,
  sameAddress,
} from "../protocol";

const MOST_ROWS = 800;
const MARGIN = 12;

export type CachedRow = Omit<Row, "cells"> & { cells: Map<string, Cell> };

interface Need {
  start: number;
  stop: number;
  columns: string[];
  side: number;
}

export class RowCache {
  readonly version = signal(0);
  readonly pending = signal<Progress | null>(null);
  readonly error = signal<Failure | null>(null);
  private readonly rows = new Map<number, CachedRow>();
  private readonly lane: Lane;
  private need: Need | null = null;

  constructor(
    requester: Requester,
    readonly op: "rows" | "tiles",
    private readonly query: Query,
    private readonly list: Signal<ListState>,
  ) {
    this.lane = new Lane(requester);
  }

  get(index: number): CachedRow | undefined {
    return this.rows.get(index);
  }

  indexOf(address: Address | null): number | null {
    for (const [index, row] of this.rows) if (sameAddress(row.address, address)) return index;
    return null;
  }

  show(need: Need): void {
    this.need = need;
    this.fetch();
  }

  retry(): void {
    this.error.value = null;
    this.fetch();
  }

  stop(): void {
    this.need = null;
    this.lane.cancel();
  }

  /** Rows shown as "shard 5 · #17" are fetched again once more files are counted. */
  forgetUnnumbered(): void {
    for (const row of this.rows.values()) if (!row.isNumbered) row.cells.clear();
    this.fetch();
  }

  store(page: Page, columns: string[]): void {
    page.rows.forEach((row, offset) => {
      const cells = this.rows.get(page.start + offset)?.cells ?? new Map<string, Cell>();
      columns.forEach((column, at) => {
        cells.set(column, row.cells[at] ?? { type: "absent" });
      });
      this.rows.set(page.start + offset, { ...row, cells });
    });
    if (this.rows.size > MOST_ROWS) {
      for (const index of this.rows.keys()) {
        if (Math.abs(index - page.start) > MOST_ROWS / 3) this.rows.delete(index);
      }
    }
    batch(() => {
      this.list.value = page.list;
      this.version.value++;
    });
  }

  private fetch(): void {
    if (!this.need || this.error.peek()) return;
    const { start, stop, columns, side } = this.need;
    const total = this.list.peek().total;
    const lacks = (index: number) => {
      const row = this.rows.get(index);
      return index < total && (!row || columns.some((column) => !row.cells.has(column)));
    };
    // What is in view comes first, then a margin below and above.
    const stretches = [
      [start, stop],
      [stop, stop + MARGIN],
      [Math.max(0, start - MARGIN), start],
    ] as const;
    for (const [from, to] of stretches) {
      let first = from;
      while (first < to && !lacks(first)) first++;
      if (first === to) continue;
      const count = to - first + (from === stop ? MARGIN : 0);
      this.lane.ask(
        this.op,
        { query: this.query, start: first, count, columns, side },
        (reply, isLatest) => {
          this.pending.value = isLatest ? (reply.pending ?? null) : null;
          if (reply.error) this.error.value = reply.error;
          if (reply.result) this.store(reply.result, columns);
          if (
            reply.result &&
            isLatest &&
            (reply.result.rows.length || reply.result.list.total !== total)
          )
            this.fetch();
        },
      );
      return;
    }
    this.lane.cancel();
    this.pending.value = null;
  }
}
