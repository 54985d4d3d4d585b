/** The messages, which are declared in tfrwidget/_protocol, and types derived from them. */

import type * as Declared from "./generated";

export * from "./generated";

export type Op = keyof Declared.Requests;
export type Args<O extends Op> = Declared.Requests[O]["args"];
export type Result<O extends Op> = Declared.Requests[O]["result"];

/** Which value a card shows, and how it is being looked at. */
export type Subject = Args<"card">;

/** The part of anywidget's model that every host provides. */
export interface Model {
  get<K extends keyof Declared.Traits>(name: K): Declared.Traits[K];
  set<K extends keyof Declared.Traits>(name: K, value: Declared.Traits[K]): void;
  save_changes(): void;
  send(content: Declared.Request): void;
  on(event: string, listener: (message: never, buffers: never) => void): void;
  off(event: string, listener: (message: never, buffers: never) => void): void;
}

type MaybeAddress = Declared.Address | null | undefined;

export const sameAddress = (a: MaybeAddress, b: MaybeAddress) =>
  !!a && !!b && a[0] === b[0] && a[1] === b[1];

/** Puts each buffer back where `{"$": its place}` stands. Hosts differ in the views they pass. */
export function unpack<T>(body: unknown, buffers: ArrayBufferView[]): T {
  const restore = (item: unknown): unknown => {
    if (Array.isArray(item)) return item.map(restore);
    if (item === null || typeof item !== "object") return item;
    const view = "$" in item ? buffers[item.$ as number] : undefined;
    // A copy, so that typed arrays over it are aligned.
    if (view) return new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
    return Object.fromEntries(Object.entries(item).map(([key, value]) => [key, restore(value)]));
  };
  return restore(body) as T;
}
