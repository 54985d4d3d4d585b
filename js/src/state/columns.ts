/** How the user has arranged the columns, and the charts in their headings. */

import { batch, computed, signal } from "@preact/signals";
import type { Chart, Charts, View } from "../protocol";
import type { Kernel } from "./kernel";

export class Columns {
  readonly hidden = signal<ReadonlySet<string>>(new Set());
  readonly shown = computed(() =>
    this.kernel.overview.value.columns.filter(({ id }) => !this.hidden.value.has(id)),
  );
  readonly widths = signal<ReadonlyMap<string, number>>(new Map());
  /** The preview that the user chose for each column's card. */
  readonly views = new Map<string, View>();
  readonly overlaysOff = signal<ReadonlySet<string>>(new Set());
  readonly charts = signal<ReadonlyMap<string, Chart | null>>(new Map());
  /** The shares of records that have and that lack a column, where some lack it. */
  readonly presence = signal<ReadonlyMap<string, [string, string]>>(new Map());
  /** A column to bring into view. The table empties this when it has done so. */
  readonly reveal = signal("");

  constructor(private readonly kernel: Kernel) {
    this.addCharts(kernel.first.charts);
    kernel.onChange(
      () => kernel.dataVersion.value,
      () => {
        this.charts.value = new Map();
        this.presence.value = new Map();
      },
    );
  }

  addCharts({ charts, presence }: Charts): void {
    batch(() => {
      this.charts.value = new Map([...this.charts.peek(), ...charts]);
      this.presence.value = new Map(presence.map(([id, ...shares]) => [id, shares]));
    });
  }
}

export function toggled<T>(set: ReadonlySet<T>, items: T[], isIn: boolean): Set<T> {
  const next = new Set(set);
  for (const item of items) isIn ? next.add(item) : next.delete(item);
  return next;
}
