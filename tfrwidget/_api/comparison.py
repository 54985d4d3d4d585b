"""Comparison: what `Dataset.compare` gives."""

from typing import TYPE_CHECKING

from .report import Report

if TYPE_CHECKING:
    from .._compare.result import ComparisonResult


class Comparison:
    """How two datasets differ. It prints as a table, the most different feature first.

    >>> comparison = ds.splits["train"].compare(ds.splits["test"])
    >>> [finding.code for finding in comparison.report]
    ['shared-records', 'values-differ']

    Attributes
    ----------
    report : Report
        The differences that are beyond chance and large enough to matter. The record numbers in
        its findings are those of the dataset whose `compare` was called.
    """

    def __init__(self, result: "ComparisonResult", report: Report) -> None:
        self.report = report
        self._result = result

    def __repr__(self) -> str:
        from .._render.comparison.static import comparison_text

        return comparison_text(self._result)

    def _repr_html_(self) -> str:
        from .._render.comparison.static import comparison_html

        return comparison_html(self._result)
