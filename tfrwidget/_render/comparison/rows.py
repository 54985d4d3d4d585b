"""What is said of each feature, and of the two sides as a whole."""

from ..._base.errors import TFRecordError
from ..._base.phrases import agreeing, counted, when
from ..._compare import describing
from ..._compare.differences import DifferenceKind
from ..._compare.result import ComparisonResult, FeatureComparison
from ..._compare.side import SideSample
from ..._compare.significance import shares
from ..._compare.structure import PRESENT
from ..._faults.catalogue.comparison import Topic
from ..._protocol.compare import CompareRow, CompareSummary
from ..._protos.batch import KIND_NAMES
from ..._protos.parsed import StoredKind
from ..._schema.describe import element_name
from ..._schema.feature_type import Kind
from ..cards import column_id
from ..text import percent
from .histograms import overlaid

_RECORDS_MEASURED = 4


def _span(low: int, high: int) -> str:
    return "?" if low < 0 else str(low) if low == high else f"{low}–{high}"


def side_type(row: FeatureComparison, side: SideSample, at: int) -> str:
    """From this side's own records: a schema is shared by a dataset and its splits."""
    key, schema = row.key, side.schema
    if not (found := side.statistics.features.get(key)) or not schema.knows(key):
        return ""
    if not (kinds := [KIND_NAMES[kind] for kind in found.kinds.counts() if kind]):
        return "no steps" if key.is_list and not found.kinds.forms else "no kind"
    feature_type = schema.reading(key)
    lengths = (found.steps if key.is_list else found.lengths).numbers
    span = _span(int(lengths.min), int(lengths.max))
    is_as_read = len(kinds) == 1 and (kinds[0] == StoredKind.BYTES) == (
        feature_type.kind != Kind.NUMBERS
    )
    name = element_name(feature_type, schema.column(key).stored if is_as_read else "")
    if not is_as_read or (
        not feature_type.dtype and kinds[0] != StoredKind.BYTES and name[0] != kinds[0][0]
    ):
        name = "|".join(kinds)
    if not is_as_read or (
        not key.is_list and (feature_type.is_flat or feature_type.kind == Kind.TEXT)
    ):
        return name if span == "1" and not key.is_list else f"{name}[{span}]"
    headers = (
        found.headers.counts() if feature_type.kind in (Kind.IMAGE, Kind.TENSOR, Kind.NPY) else {}
    )
    if headers:
        names = (
            h.format if feature_type.kind == Kind.IMAGE else h.dtype or h.format for h in headers
        )
        name = "|".join(dict.fromkeys(names))
    shapes, states = [], row.aspects[0].draws[at]
    for place in states.owners[states.values == PRESENT][:_RECORDS_MEASURED].tolist():
        try:
            shapes.append(schema.value(key, side.record(place)).shape)
        except TFRecordError:
            continue
    if shapes and feature_type.shape is None:
        shapes += [(*shapes[0][: -len(h.shape)], *h.shape) for h in headers if h.shape]
    shapes = [shape for shape in shapes if len(shape) == len(shapes[0])]
    spans = [_span(min(sizes), max(sizes)) for sizes in zip(*shapes, strict=True)]
    if key.is_list or len(feature_type.lead) == 1 or (not shapes and span != "1"):
        spans[:1] = [span]
    return when(feature_type.is_guess, "~") + name + (f"[{','.join(spans)}]" if spans else "")


def remarks(row: FeatureComparison) -> list[str]:
    """The findings; then what else is on one side only, though chance could explain it."""
    said = [fault.statement for fault in row.faults]
    named = {
        (each.aspect, each.side)
        for each in row.differences
        if each.kind is DifferenceKind.ONE_SIDED
    }
    named |= {
        (each.aspect, at)
        for each in row.differences
        if each.kind is DifferenceKind.CONSTANTS
        for at in (0, 1)
    }
    for aspect in row.aspects:
        for at, side in enumerate(aspect.sides) if aspect.topic is Topic.VALUES else ():
            if len(columns := aspect.only_on(at)) and (aspect, at) not in named:
                said.append(f"only in {side.name}: {describing.listed(aspect, at, columns)}")
    return list(dict.fromkeys(said)) + (
        ["ids, whose values are not compared"] if row.is_identifier else []
    )


def compare_row(row: FeatureComparison, bars: int) -> CompareRow:
    aspect, presence = row.aspect, row.aspects[0]
    present = shares(presence.table)[:, presence.values == PRESENT].sum(1).tolist()
    first, second = (when(0 < share < 1, percent(share, 1)) for share in present)
    severities = [finding.severity for finding in row.findings]
    return {
        "id": column_id(row.key),
        "name": row.name,
        "types": (side_type(row, aspect.sides[0], 0), side_type(row, aspect.sides[1], 1)),
        "present": (first, second),
        "subject": aspect.noun,
        "chart": None if row.is_identifier and not aspect.distance else overlaid(aspect, bars),
        "distance": None if row.is_identifier and not aspect.distance else aspect.distance,
        "measure": describing.distance_name(aspect),
        "severity": min(severities, key=lambda severity: severity.rank, default=None),
        "remarks": remarks(row),
    }


def summary(result: ComparisonResult) -> CompareSummary:
    return {
        "names": (result.names[0], result.names[1]),
        "counts": (result.counts[0], result.counts[1]),
        "verdict": verdict(result),
        "sharing": sharing(result),
    }


def verdict(result: ComparisonResult) -> str:
    total = counted(len(result.rows), "feature")
    if not all(result.counts):
        return "Nothing to compare"
    if not (count := sum(bool(row.differences) for row in result.rows)):
        return (
            f"No difference {'in form so far' if result.is_partial else 'beyond chance'} in {total}"
        )
    so_far = when(result.is_partial, " in form so far")
    return f"{count:,} of {total} {agreeing(count, 'differ')}{so_far}"


def sharing(result: ComparisonResult) -> list[tuple[str, bool]]:
    """Sentences on what the sides share, or on an empty one, and whether each is a finding."""
    found = [finding.title for finding in result.dataset_findings]
    if not all(result.counts):
        return [(title, True) for title in found]
    records, *pictures = result.overlaps
    if pictures and not records.shared.distinct and not pictures[0].shared.distinct:
        return [("No record or picture is shared", False)]
    listed = [records, *(each for each in pictures if each.counts > records.counts)]
    said = [each.fault(result.names, result.counts).statement for each in listed]
    return [(text, text in found) for text in dict.fromkeys([*said, *found])]
