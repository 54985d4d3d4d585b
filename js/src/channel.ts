/** Requests to the kernel, and lanes that keep one of them in flight. */

import { batch, type Signal, signal } from "@preact/signals";
import {
  type Args,
  type CellEnded,
  type Model,
  type Op,
  type Outcome,
  type Reply,
  type Result,
  type Status,
  unpack,
} from "./protocol";

const SLOW_MS = 1500;

export interface Requester {
  request<O extends Op>(op: O, args: Args<O>): Promise<Outcome<Result<O>>>;
}

export class Channel implements Requester {
  readonly status: Signal<Status>;
  /** Whether a reply is overdue: a cell is running, or there is no kernel. */
  readonly isSlow = signal(false);
  readonly hasAnswered = signal(false);
  /** Why no request will ever be answered again. Empty while the kernel lives. */
  readonly loss = signal("");
  /** Counts the times that the kernel has reported the end of a cell. */
  readonly cellsEnded = signal(0);
  /** Sends requests about the dataset that was given as `compare`. */
  readonly other: Requester = { request: (op, args) => this.request(op, args, true) };
  private readonly waiting = new Map<string, { op: Op; settle: (reply: Outcome<never>) => void }>();
  // Every view of a model hears every reply, so ids must differ between views.
  private readonly prefix = Math.random().toString(36).slice(2);
  private sent = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private isClosed = false;

  constructor(
    private readonly model: Model,
    status: Status,
  ) {
    this.status = signal(status);
    model.on("msg:custom", this.receive);
    // Jupyter's widget manager cuts every model off with this event when the kernel restarts.
    model.on("comm_live_update", this.onRestart);
  }

  request<O extends Op>(op: O, args: Args<O>, isOther = false): Promise<Outcome<Result<O>>> {
    return new Promise((settle) => {
      if (this.isClosed) return;
      const rid = `${this.prefix}-${this.sent++}`;
      this.waiting.set(rid, { op, settle });
      if (this.loss.peek()) return this.lose(this.loss.peek());
      if (this.waiting.size === 1) this.watch();
      try {
        this.model.send({ rid, op, args, isOther });
      } catch {
        if (this.hasAnswered.peek()) this.lose("The kernel has stopped.");
        else this.isSlow.value = true;
      }
    });
  }

  isWaitingFor(op: Op): boolean {
    return [...this.waiting.values()].some((request) => request.op === op);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.model.off("msg:custom", this.receive);
    this.model.off("comm_live_update", this.onRestart);
  }

  private watch(): void {
    clearTimeout(this.timer);
    if (!this.waiting.size) return;
    this.timer = setTimeout(() => {
      this.isSlow.value = true;
    }, SLOW_MS);
  }

  private lose(text: string): void {
    for (const { settle } of this.waiting.values()) settle({ error: { text, isStale: true } });
    this.waiting.clear();
    this.watch();
    batch(() => {
      this.loss.value = text;
      this.isSlow.value = false;
    });
  }

  private readonly onRestart = () => this.lose("The kernel was restarted.");

  private readonly receive = (message: Reply | CellEnded, buffers?: ArrayBufferView[]) => {
    if ("event" in message) {
      this.cellsEnded.value++;
      return;
    }
    const request = this.waiting.get(message.rid);
    this.waiting.delete(message.rid);
    this.watch();
    batch(() => {
      this.isSlow.value = false;
      this.hasAnswered.value = true;
      if (JSON.stringify(message.status) !== JSON.stringify(this.status.peek()))
        this.status.value = message.status;
    });
    request?.settle(unpack(message, buffers ?? []));
  };
}

/** One panel's requests: one in flight, and of those asked for meanwhile, only the latest. */
export class Lane {
  private next: (() => Promise<void>) | null = null;
  private isBusy = false;
  private asked = 0;

  constructor(private readonly requester: Requester) {}

  /** `hear` gets every reply. A pending request is repeated until another takes its place. */
  ask<O extends Op>(
    op: O,
    args: Args<O>,
    hear: (reply: Outcome<Result<O>>, isLatest: boolean) => void,
  ): void {
    const turn = ++this.asked;
    const send = async () => {
      const reply = await this.requester.request(op, args);
      const isLatest = turn === this.asked;
      if (reply.pending && isLatest) this.next = send;
      hear(reply, isLatest);
    };
    this.next = send;
    void this.drain();
  }

  cancel(): void {
    this.asked++;
    this.next = null;
  }

  private async drain(): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.next) {
        const send = this.next;
        this.next = null;
        await send();
      }
    } finally {
      this.isBusy = false;
    }
  }
}
