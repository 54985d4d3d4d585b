/** The records that were marked by eye. The kernel changes the trait, since it knows the numbers. */

import { computed } from "@preact/signals";
import { parseRecordNumber } from "../format";
import type { Address, Args } from "../protocol";
import type { Kernel, Trait } from "./kernel";

export class Marking {
  readonly numbers = computed(() => new Set(this.trait.value));
  readonly count = computed(() => this.numbers.value.size);
  private readonly trait: Trait<number[]>;

  constructor(private readonly kernel: Kernel) {
    this.trait = kernel.trait("marked");
  }

  /** By a row's label, which is its number once the earlier files are counted. */
  has(label: string | undefined): boolean {
    return this.numbers.value.has(parseRecordNumber(label ?? "") ?? -1);
  }

  toggle(address: Address, label: string): void {
    void this.send("mark", { addresses: [address], marked: !this.has(label) });
  }

  clear(): void {
    this.trait.write([]);
  }

  /** Not through a lane, which would drop all but the last of several quick marks. */
  async send<O extends "mark" | "markRows" | "markCrops">(op: O, args: Args<O>): Promise<void> {
    let reply = await this.kernel.channel.request(op, args);
    while (reply.pending) reply = await this.kernel.channel.request(op, args);
    if (reply.error) this.kernel.notice.value = `Not marked. ${reply.error.text}`;
  }
}

/** The items from one place to another, whichever comes first. */
export const spanning = (from: number, to: number) => ({
  start: Math.min(from, to),
  stop: Math.max(from, to) + 1,
});
