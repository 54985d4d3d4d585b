import { expect, test } from "vitest";
import { changedCharacters, differingAxes } from "../src/tensor-text";

test("the axes that differ", () => {
  expect(differingAxes(["8", "8", "4"], ["8", "8", "3"])).toEqual([2]);
  expect(differingAxes(["6", "8", "3"], ["6", "8"])).toEqual([2]);
  expect(differingAxes(["1", "6", "8"], ["6", "8"])).toEqual([0]);
  expect(differingAxes(["6"], null)).toEqual([]);
});

test("only the words that a correction adds are marked", () => {
  const added = (text: string, other: string) => {
    const changed = changedCharacters(text, other);
    return [...text].filter((_, at) => changed[at]).join("");
  };
  expect(added("decode(x, channels=3)", "decode(x)")).toBe(", channels=3");
  expect(added("decode(x)", "decode(x, channels=3)")).toBe("");
  expect(added("cast(x, float16)", "cast(x, float32)")).toBe("float16");
});
