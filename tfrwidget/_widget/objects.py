"""Requests of the Objects tab."""

import time

import numpy as np

from .._analysis.crops import Measure, ordered_boxes
from .._analysis.decoding import Pass
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.phrases import counted, when
from .._protocol.cells import Cell
from .._protocol.statistics import Crop, CropOrder, Crops, ObjectSummary
from .._protocol.table import Query
from .._records.records import unpack
from .._render.audit import box_charts, class_row, crop
from .._render.cards import column_id
from .._render.text import scalar
from .._stats.audit import Audit
from .dispatch import SLICE_SECONDS, handles
from .progressive import coverage_of, fill
from .queries import query_key, subset_for
from .state import ViewState

_CROPS_A_CLASS = 5000
_MOST_CLASSES = 2000
_MOST_CROPS_A_REPLY = 120
_MEASURES: dict[CropOrder, Measure] = {
    CropOrder.SMALLEST: lambda width, height: width * height,
    CropOrder.LARGEST: lambda width, height: -width * height,
    CropOrder.WIDEST: lambda width, height: height / width,
    CropOrder.TALLEST: lambda width, height: width / height,
}


def _audit(state: ViewState, query: Query) -> Pass[Audit]:
    analysis = subset_for(state, query).analysis
    return analysis.decoding.audit(query["filter"], budget=state.budget, kept=_CROPS_A_CLASS)


@handles("objects")
def objects(state: ViewState, query: Query, chosen: int | None = None) -> ObjectSummary:
    """`chosen` is the class that the charts are of."""
    job = _audit(state, query)
    audit = job.accumulator
    fill(state, job, has_begun=bool(audit.records))
    rows = audit.rows()
    is_chosen = chosen is not None and 0 <= chosen < len(audit.tallies)
    tallies = [audit.tallies[chosen or 0]] if is_chosen else audit.tallies
    used = [row for row in rows if row.number is not None]
    with_boxes = audit.total.images - audit.images_without_boxes
    facts = [
        f"{counted(audit.total.boxes, 'box', 'boxes')} on {counted(with_boxes, 'image')}",
        counted(len(used), "class", "classes"),
    ]
    if unused := len(rows) - len(used):
        facts[-1] += f", and {unused:,} with no boxes"
    if audit.images_without_boxes:
        facts.append(f"{counted(audit.images_without_boxes, 'image')} with no boxes")
    listed = used[:_MOST_CLASSES] + rows[len(used) :][:_MOST_CLASSES]
    looked_at = f"looked at {when(job.scan.complete, 'all ')}{counted(audit.records, 'record')}"
    return {
        "facts": facts,
        "coverage": coverage_of(state, job, looked_at, is_complete=job.scan.complete),
        "classes": [class_row(state.schema, row) for row in listed],
        "unlisted": len(rows) - len(listed),
        "charts": box_charts(tallies[0] if is_chosen else audit.total),
        "boxes": sum(tally.boxes for tally in tallies),
        "crops": sum(min(tally.boxes, _CROPS_A_CLASS) for tally in tallies),
    }


def crop_places(state: ViewState, query: Query, chosen: int | None, order: CropOrder) -> Array:
    """The boxes in the order of their crops. Each starts with its record's packed address."""
    audit = _audit(state, query).accumulator
    key = query_key(query), chosen, order, audit.total.boxes
    return state.kept("crops", key, lambda: ordered_boxes(audit, chosen, _MEASURES.get(order)))


@handles("crops")
def crops(
    state: ViewState, query: Query, chosen: int | None, order: CropOrder, start: int, count: int
) -> Crops:
    """As many as one slice can draw; the front end asks again for the rest."""
    audit, subset = _audit(state, query).accumulator, subset_for(state, query)
    names = {row.number: row.name for row in audit.rows()}
    places = crop_places(state, query, chosen, order)
    drawn: list[Crop] = []
    deadline = time.perf_counter() + SLICE_SECONDS
    for place in places[start : start + min(count, _MOST_CROPS_A_REPLY)].tolist():
        row, source, frame, box, number, width, height = place
        address = subset.outer(unpack(row))
        picture, columns = audit.sources[source]
        cell: Cell = {"type": "absent"}
        if picture in state.record(address)[1]:
            try:
                cell = crop(state.schema, state.value(address, picture), columns, frame, box)
            except TFRecordError as error:
                cell = {"type": "error", "text": str(error)}
        drawn.append(
            {
                "address": address,
                "record": state.label(address),
                "column": column_id(picture),
                "frame": frame,
                "box": box,
                "name": scalar(names[number], 80),
                "size": f"{width:.0f}×{height:.0f}" if np.isfinite([width, height]).all() else "",
                "cell": cell,
            }
        )
        if time.perf_counter() > deadline:
            break
    return {"crops": drawn}
