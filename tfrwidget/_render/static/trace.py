"""A trace's stages as a table, in text and in HTML."""

from collections.abc import Iterator, Sequence

from ..._base.markup import html_table, inline, page, plain, text_table
from ..._base.phrases import counted, shape_text, when
from ..._faults.catalogue.pipeline_values import range_text
from ..._trace.summary import StageOutput, TracedStage
from ..._trace.tensors import Density

_HEADINGS = ("stage", "records", "output", "dtype", "declared", "real", "range")
_MOST_OUTPUTS = 12


def real_sizes(output: StageOutput) -> list[str] | None:
    """Such as ["48", "64", "3–4"]. None if the ranks differ."""
    if output.smallest is None or output.largest is None:
        return None
    sizes = zip(output.smallest, output.largest, strict=True)
    return [str(low) if low == high else f"{low}–{high}" for low, high in sizes]


def real_shape_text(output: StageOutput) -> str:
    if (sizes := real_sizes(output)) is None:
        return " or ".join(
            shape_text(shape) for shape in list(output.shapes)[:3] if shape is not None
        )
    return shape_text(sizes)


def declared_text(output: StageOutput) -> str:
    if output.declared is None:
        return ""
    return shape_text("?" if size is None else size for size in output.declared)


def records_text(stage: TracedStage) -> str:
    if stage.records is None:
        return "fails" if stage.fails else "cannot see in" if stage.is_opaque else "not traced"
    return f"{stage.records:,}" + when(
        stage.fails, f" ({stage.failed:,} fail)" if stage.failed else " (fails)"
    )


def _rows(stages: Sequence[TracedStage]) -> Iterator[list[str]]:
    for at, stage in enumerate(stages):
        is_unchanged = at > 0 and stage.outputs == stages[at - 1].outputs
        outputs = [] if is_unchanged else stage.outputs
        rows = [
            [
                each.name,
                each.dtype + when(each.density != Density.DENSE, f", {each.density}"),
                declared_text(each),
                real_shape_text(each),
                range_text(each.range) if each.range else "",
            ]
            for each in outputs[:_MOST_OUTPUTS]
        ]
        if len(outputs) > _MOST_OUTPUTS:
            rows.append([f"{len(outputs) - _MOST_OUTPUTS:,} more", "", "", "", ""])
        for row, cells in enumerate(rows or [[""] * 5]):
            yield [when(not row, stage.label), when(not row, records_text(stage)), *cells]


def trace_text(stages: Sequence[TracedStage], records: int) -> str:
    rows = [[plain(cell, 48) for cell in row] for row in _rows(stages)]
    return "\n".join([f"Trace of {counted(records, 'record')}", *text_table([_HEADINGS, *rows])])


def trace_html(stages: Sequence[TracedStage], records: int) -> str:
    rows = ([inline(cell) for cell in row] for row in _rows(stages))
    return page("Trace", counted(records, "record"), html_table(_HEADINGS, rows))
