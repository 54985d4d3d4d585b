"""Requests about the dataset as a whole: its columns, its statistics, and the background work."""

from .._base.phrases import byte_size, counted, when
from .._faults.detectors.files import file_findings
from .._protocol.statistics import Charts
from .._protocol.view import Empty, Overview, WorkAction
from .._protos.parsed import Key
from .._records.shard import storage_names
from .._render import charts
from .._render.cards import column_id, key_of
from .._render.columns import describe_column
from .._render.order import in_display_order
from .._render.text import percent
from .dispatch import SLICE_SECONDS, advance, handles
from .findings import finding_cards
from .queries import scopes
from .state import ViewState

RELOAD = "reload"
_MOST_BANNERS = 50


def ordered_keys(state: ViewState) -> list[Key]:
    return in_display_order(state.schema, state.schema.keys())


@handles("overview")
def overview(state: ViewState) -> Overview:
    analysis, records = state.analysis, state.records
    shards = [shard for shard in records.shards if not shard.refusal]
    facts = [
        state.schema.sample.type or "no records",
        counted(len(shards), "file") if len(shards) > 1 else "",
        " and ".join(storage_names(shards)),
        when(not records.has_exact_size, "~") + byte_size(sum(shard.size for shard in shards)),
    ]
    damage = file_findings(records, analysis.listing)
    return {
        "title": analysis.title,
        "facts": list(filter(None, facts)),
        "scopes": [scope for scope, _ in scopes(state)],
        "columns": [
            describe_column(state.schema, state.statistics, key) for key in ordered_keys(state)
        ],
        "banners": finding_cards(state, damage[:_MOST_BANNERS]),
        "hasBoxes": any(found.boxes for found in state.schema.annotations.values()),
        "other": state.other.analysis.title if state.other else None,
        "hasMoreKeys": state.statistics.has_more_keys,
    }


@handles("work")
def work(state: ViewState, action: WorkAction | None = None) -> Empty:
    """One slice of the counting, or else of the scan behind the charts and findings."""
    if action is WorkAction.ALL:
        state.scan_all()
    elif action:
        state.is_paused = action is WorkAction.STOP
    elif not state.is_paused and not state.counting.done:
        advance(state.counting)
    elif not state.is_paused:
        state.diagnosis.profile.pace(SLICE_SECONDS)
    return {}


@handles("checkFiles")
def check_files(state: ViewState) -> Empty:
    """Looks at every file, where other requests look at a few. The status tells of a change."""
    for side in state.sides:
        side.records.require_unchanged()
    return {}


@handles(RELOAD)
def reload(state: ViewState) -> Empty:
    state.reload()
    return {}


@handles("charts")
def header_charts(state: ViewState, columns: list[str]) -> Charts:
    features, records = state.statistics.features, state.statistics.records
    keys = [key for key in map(key_of, columns) if key in features and state.schema.knows(key)]
    present = {key: found.present - found.kindless for key, found in features.items()}
    return {
        "charts": [
            (column_id(k), charts.chart(k, features[k], state.schema.reading(k))) for k in keys
        ],
        "presence": [
            (column_id(key), percent(count, records), percent(records - count, records))
            for key, count in present.items()
            if count < records
        ],
    }
