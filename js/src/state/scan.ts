/** The scan behind the charts and findings. The kernel works on it only while it is asked to. */

import { computed, signal } from "@preact/signals";
import type { Lane } from "../channel";
import type { Failure, WorkAction } from "../protocol";
import type { Kernel } from "./kernel";
import type { Listing } from "./listing";

export class BackgroundScan {
  /** Why the scan has stopped. */
  readonly failure = signal<Failure | null>(null);
  /** A running filter or sort goes first. */
  private readonly isDue = computed(() => {
    const { isResting, fileChange } = this.kernel.status;
    const { state, failure } = this.listing.latest.value;
    const isListing = !!state.value.doing && !failure.value;
    return !(isResting || isListing || fileChange || this.failure.value);
  });
  private readonly lane: Lane;

  constructor(
    private readonly kernel: Kernel,
    private readonly listing: Listing,
  ) {
    this.lane = kernel.lane();
    kernel.onChange(
      () => this.isDue.value,
      () => this.work(),
    );
    kernel.onChange(
      () => kernel.dataVersion.value,
      () => this.retry(),
    );
    this.work();
  }

  act(action: WorkAction): void {
    void this.kernel.channel.request("work", { action }).then(() => this.retry());
  }

  retry(): void {
    this.failure.value = null;
  }

  private work(): void {
    if (!this.isDue.peek()) return;
    this.lane.ask("work", {}, ({ error }, isLatest) => {
      if (error && !error.isStale) this.failure.value = error;
      if (!error && isLatest) this.work();
    });
  }
}
