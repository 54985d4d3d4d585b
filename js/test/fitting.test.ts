import { expect, test } from "vitest";
import { columnWidths, listHeight } from "../src/fitting";
import { briefly, withoutSharedStart } from "../src/format";

const need = (whole: number) => ({ whole, useful: whole });

test("spare room goes to the columns that would be cut", () => {
  expect(columnWidths([need(80), need(900), need(250)], 800)).toEqual([80, 470, 250]);
  expect(columnWidths([need(80), 50, need(900)], 200)).toEqual([80, 50, 300]);
});

test("a side that needs less than its share leaves the rest", () => {
  expect(listHeight(900, 80, 600, 0.5)).toBe(520);
  expect(listHeight(100, 900, 600, 0.5)).toBe(100);
  expect(listHeight(900, 900, 600, 0.5)).toBe(300);
});

test("floats are shortened, and whole numbers and prices are not", () => {
  expect(briefly("0.54090357, -3.6480774e-10, 1234.5678")).toBe("0.5409, -3.648e-10, 1234.6");
  expect(briefly("0.99999994")).toBe("1.000");
  for (const exact of ["9007199254740993", "1234.56", "0.001", "NaN", "1e-07"])
    expect(briefly(exact)).toBe(exact);
});

test("labels lose the words that they share, but no digits", () => {
  expect(withoutSharedStart(["Iris-versicolor", "Iris-virginica"])).toEqual([
    "…versicolor",
    "…virginica",
  ]);
  for (const labels of [["10,000", "10,001"], ["black", "blackbird"], ["alone"]])
    expect(withoutSharedStart(labels)).toEqual(labels);
});
