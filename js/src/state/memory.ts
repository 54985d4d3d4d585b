/** State that belongs to a panel, and outlasts it while another tab is open. */

import { type Signal, signal } from "@preact/signals";

export class Memory {
  private readonly entries = new Map<string, { validFor: string; value: Signal<unknown> }>();

  /** The signal of this name. It starts afresh when `validFor` changes. */
  recall<T>(name: string, initial: T, validFor = ""): Signal<T> {
    let entry = this.entries.get(name);
    if (entry?.validFor !== validFor) {
      entry = { validFor, value: signal(initial) };
      this.entries.set(name, entry);
    }
    return entry.value as Signal<T>;
  }
}
