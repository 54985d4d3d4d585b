/** What every part of the state builds on: the channel, the traits, and the dataset's overview. */

import {
  computed,
  effect,
  type ReadonlySignal,
  type Signal,
  signal,
  untracked,
} from "@preact/signals";
import { Channel, Lane } from "../channel";
import type { FirstPaint, Model, Overview, Traits } from "../protocol";

/** An attribute of `TFRView`, which Python can change too. */
export interface Trait<T> {
  readonly value: T;
  write(value: T): void;
}

export class Kernel {
  readonly channel: Channel;
  readonly overview: Signal<Overview>;
  /** Whatever was fetched under another version is outdated. */
  readonly dataVersion: ReadonlySignal<string>;
  /** A passing message, such as why a request was refused. */
  readonly notice = signal("");
  private readonly cleanups: (() => void)[] = [];

  constructor(
    private readonly model: Model,
    readonly first: FirstPaint,
  ) {
    this.channel = new Channel(model, this.first.status);
    this.overview = signal(this.first.overview);
    this.dataVersion = computed(() => this.status.dataVersion);
    const lane = this.lane();
    this.onChange(
      () => this.status.overviewVersion,
      () =>
        lane.ask("overview", {}, ({ result }) => {
          if (result) this.overview.value = result;
        }),
    );
  }

  get status() {
    return this.channel.status.value;
  }

  lane(): Lane {
    return new Lane(this.channel);
  }

  hasColumn(id: string): boolean {
    return this.overview.value.columns.some((column) => column.id === id);
  }

  /** Calls `react` each time that `read` gives another value, until the view is closed. */
  onChange<T>(read: () => T, react: (value: T, old: T) => void): void {
    const watched = computed(read);
    let seen = watched.peek();
    this.onClose(
      effect(() => {
        const [value, old] = [watched.value, seen];
        seen = value;
        if (value !== old) untracked(() => react(value, old));
      }),
    );
  }

  trait<K extends keyof Traits>(name: K): Trait<Traits[K]> {
    const { model } = this;
    const local = signal(model.get(name));
    const update = () => {
      local.value = model.get(name);
    };
    model.on(`change:${name}`, update);
    this.onClose(() => model.off(`change:${name}`, update));
    return {
      get value() {
        return local.value;
      },
      write(value) {
        if (JSON.stringify(value) === JSON.stringify(local.peek())) return;
        local.value = value;
        try {
          model.set(name, value);
          model.save_changes();
        } catch {
          // With no kernel, the change stays in this page.
        }
      },
    };
  }

  onClose(cleanup: () => void): void {
    this.cleanups.push(cleanup);
  }

  close(): void {
    for (const cleanup of this.cleanups) cleanup();
    this.channel.close();
  }
}
