/** A model whose requests the test answers by hand. */

import { Channel } from "../src/channel";
import type { Model, Status } from "../src/protocol";

export function fakeKernel() {
  const sent: { rid: string; op: string; args: Record<string, number> }[] = [];
  const listeners = new Set<(message: unknown, buffers: ArrayBufferView[]) => void>();
  const model = {
    send: (request: (typeof sent)[number]) => sent.push(request),
    on: (event: string, listener: never) => event === "msg:custom" && listeners.add(listener),
    off: (_: string, listener: never) => listeners.delete(listener),
  } as unknown as Model;
  const reply = async (at: number, body: object, buffers: ArrayBufferView[] = []) => {
    for (const listener of listeners)
      listener({ rid: sent[at]?.rid, status: {}, ...body }, buffers);
    for (let turn = 0; turn < 10; turn++) await Promise.resolve();
  };
  return { sent, reply, connect: () => new Channel(model, {} as Status) };
}
