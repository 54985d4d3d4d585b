import { signal } from "@preact/signals";
import { expect, test } from "vitest";
import type { Page } from "../src/protocol";
import { RowCache } from "../src/state/row-cache";
import { fakeKernel } from "./kernel";

const list = { total: 100_000, isExact: true, doing: "", progress: 1, hint: null };
const need = { start: 500, stop: 510, columns: ["a"], side: 80 };

function page(start: number, count: number): Page {
  const rows = Array.from({ length: count }, (_, at) => ({
    address: [0, start + at] as [number, number],
    label: `${start + at}`,
    isNumbered: true,
    isIntact: true,
    cells: [{ type: "empty" as const }],
  }));
  return { start, rows, list };
}

function setUp() {
  const kernel = fakeKernel();
  const query = { scope: "", filter: "", sort: null };
  return { ...kernel, cache: new RowCache(kernel.connect(), "rows", query, signal(list)) };
}

test("the rows in view come first, and a short reply is completed", async () => {
  const { cache, reply, sent } = setUp();
  cache.show(need);
  await reply(0, { result: page(500, 4) });
  expect(sent.map(({ args }) => [args.start, args.count])).toEqual([
    [500, 10],
    [504, 6],
  ]);
  expect(cache.indexOf([0, 503])).toBe(503);
});

test("rows far from the view are dropped", () => {
  const { cache } = setUp();
  for (let start = 0; start < 5000; start += 100) cache.store(page(start, 100), ["a"]);
  expect([cache.get(0)?.label, cache.get(4999)?.label]).toEqual([undefined, "4999"]);
});

test("an error stops fetching until a retry", async () => {
  const { cache, reply, sent } = setUp();
  cache.show(need);
  await reply(0, { error: { text: "The server did not answer." } });
  cache.show(need);
  expect(sent).toHaveLength(1);
  cache.retry();
  expect(sent).toHaveLength(2);
});
