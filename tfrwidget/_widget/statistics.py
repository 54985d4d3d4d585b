"""The request for one feature's statistics."""

from .._base.phrases import counted, when
from .._protocol.statistics import Chart, ColumnStatistics
from .._protos.parsed import Key
from .._query.expression import quoted
from .._render import charts, decoded
from .._scan.sampling import SEED
from .._schema.feature_type import Kind
from .._stats.decoded import (
    SAMPLED_KINDS,
    DecodedValues,
    holds_arrays,
    is_worth_decoding,
    takes_all,
)
from .dispatch import advance, handles
from .progressive import coverage_of, fill
from .queries import known_key
from .state import ViewState

_NOUNS = {Kind.IMAGE: "picture", Kind.AUDIO: "sound", Kind.VIDEO: "frame"}


@handles("statistics")
def feature_statistics(state: ViewState, column: str) -> ColumnStatistics:
    key = known_key(state, column)
    feature_type, found = state.schema.reading(key), state.statistics.features.get(key)
    reply: ColumnStatistics = {
        "reason": feature_type.reason,
        "covers": state.statistics.records,
        "decoding": None,
        "charts": [],
        "sections": [],
    }
    if not found:
        return reply
    stored = charts.chart(key, found, feature_type, charts.FULL_BARS)
    reply["charts"] = [{"title": _title(key, stored), "chart": stored}] if stored else []
    reply["sections"] = decoded.values_section(found.numbers)
    if is_worth_decoding(key, feature_type, found):
        _add_decoded(state, key, reply)
    reply["sections"] += charts.sections(key, state.statistics, feature_type)
    return reply


def _title(key: Key, chart: Chart) -> str:
    name = quoted(key.name)
    sizes = {f"nbytes({name})": "Size in bytes", f"len({name})": "Length"}
    return sizes.get(chart["subject"], "Distribution")


def _add_decoded(state: ViewState, key: Key, reply: ColumnStatistics) -> None:
    feature_type = state.schema.reading(key)
    is_sampled = feature_type.kind in SAMPLED_KINDS
    if is_sampled and not state.is_paused and not advance(state.counting):
        text = "Counting records, to draw a sample"
        reply["decoding"] = coverage_of(state, state.counting, text, is_complete=False)
        return
    job = state.analysis.decoding.values(key, budget=state.budget)
    values = job.accumulator
    fill(state, job, has_begun=bool(values.records))
    text = _coverage(state, values, job.scan.complete)
    reply["decoding"] = coverage_of(state, job, text, is_complete=job.scan.complete)
    found, is_bytes = values.figures(), holds_arrays(feature_type)
    if is_bytes or found.left_out:
        subject = "" if is_bytes else quoted(key.name)
        chart = charts.number_chart(found.real, subject, charts.FULL_BARS, feature_type)
        title = "Decoded values" if is_bytes else "Distribution"
        title += when(found.left_out, f" without {decoded.filler_name(feature_type)}")
        if chart:
            reply["charts"] = [{"title": title, "chart": chart}]
        reply["sections"] = (
            [decoded.unpadded_section(found, feature_type)]
            if found.left_out
            else decoded.values_section(found.everything)
        )
    if values.true_lengths:
        reply["charts"][:0] = decoded.true_lengths_chart(values)
    if values.documents:
        reply["charts"][:0] = decoded.documents_chart(values, found)
    if found.dimensions:
        reply["sections"].insert(0, decoded.dimensions_section(values, found, found.dimensions))
    if values.undecodable:
        failed = counted(values.undecodable, "record")
        reply["failure"] = f"{failed} cannot be decoded. The first: {values.first_failure}"


def _coverage(state: ViewState, values: DecodedValues, is_complete: bool) -> str:
    records, kind = counted(values.records, "record"), values.reading.kind
    if kind not in SAMPLED_KINDS:
        return f"decoded {when(is_complete and values.records > 1, 'all ')}{records}"
    items = counted(values.items, _NOUNS[kind])
    found = state.statistics.features[values.key]
    if state.scan.complete and kind != Kind.VIDEO and takes_all(state.statistics.records, found):
        return f"decoded {when(is_complete and not values.undecodable, 'all ')}{items}"
    where = (
        "" if state.analysis.decoding.can_sample_evenly(state.budget) else ", early in each file"
    )
    return f"decoded a sample (seed {SEED}): {items} from {records}{where}"
