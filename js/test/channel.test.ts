import { expect, test, vi } from "vitest";
import { Lane } from "../src/channel";
import { fakeKernel } from "./kernel";

test("each of two views hears only its own reply", async () => {
  const { connect, reply } = fakeKernel();
  const heard: unknown[] = [];
  for (const name of ["first", "second"])
    void connect()
      .request("chosen", {})
      .then(({ result }) => heard.push([name, result]));
  await reply(1, { result: "yours" });
  expect(heard).toEqual([["second", "yours"]]);
});

test("buffers are put back in place, from any offset", async () => {
  const { connect, reply } = fakeKernel();
  const asked = connect().request("chosen", {});
  const view = new DataView(new Uint8Array([9, 1, 2, 9]).buffer, 1, 2);
  await reply(0, { result: { cells: [{ image: { $: 0 } }, null] } }, [view]);
  expect((await asked).result).toEqual({ cells: [{ image: new Uint8Array([1, 2]) }, null] });
});

test("a slow reply is flagged until it comes", async () => {
  vi.useFakeTimers();
  const { connect, reply } = fakeKernel();
  const channel = connect();
  void channel.request("chosen", {});
  vi.advanceTimersByTime(5000);
  expect(channel.isSlow.value).toBe(true);
  await reply(0, { result: {} });
  expect(channel.isSlow.value).toBe(false);
  vi.useRealTimers();
});

test("a lane keeps one request in flight, and the latest wins", async () => {
  const { connect, reply, sent } = fakeKernel();
  const [lane, latest] = [new Lane(connect()), [] as boolean[]];
  for (const column of "abc") lane.ask("statistics", { column }, (_, is) => latest.push(is));
  expect(sent).toHaveLength(1);
  await reply(0, { result: {} });
  await reply(1, { result: {} });
  expect(sent.map(({ args }) => args.column)).toEqual(["a", "c"]);
  expect(latest).toEqual([false, true]);
});

test("a pending request is repeated until it is cancelled", async () => {
  const { connect, reply, sent } = fakeKernel();
  const [lane, pending] = [new Lane(connect()), { doing: "Counting", progress: 0.5 }];
  lane.ask("overview", {}, () => {});
  await reply(0, { pending });
  expect(sent).toHaveLength(2);
  lane.cancel();
  await reply(1, { pending });
  expect(sent).toHaveLength(2);
});
