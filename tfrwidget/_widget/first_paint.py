"""What the widget shows before the kernel answers anything: during "Run All", or in an export."""

import time

from .._base.job import run_for
from .._protocol.table import Query
from .._protocol.view import FirstPaint
from .._records.records import Address, RecordSet
from .._render.cards import column_id
from . import findings, inspector, overview, pipeline, table
from .dispatch import answer
from .state import ViewState

_ROWS = 16
_COLUMNS = 16
_THUMBNAIL_SIDE = 80
_SCAN_SECONDS = 0.04
_MOST_COLUMNS_SCANNED = 300
_MOST_FILES_SCANNED = 256
_LARGEST_RECORD_SCANNED = 8 << 20
_MOST_REMOTE_BYTES = 2 << 20


def _is_near(records: RecordSet) -> bool:
    """Whether to scan at once. Otherwise the first screen reads only what it shows."""
    if not records.is_remote:
        return len(records.shards) <= _MOST_FILES_SCANNED
    is_opened = all(shard.compression for shard in records.shards)
    return is_opened and sum(shard.size for shard in records.shards) <= _MOST_REMOTE_BYTES


def scan_briefly(state: ViewState) -> None:
    """Enough for the first charts, where that is quick."""
    records = state.records
    if not _is_near(records):
        return
    run_for(state.counting, 0.005)
    deadline = time.perf_counter() + _SCAN_SECONDS
    is_narrow = len(state.schema.keys()) <= _MOST_COLUMNS_SCANNED
    is_light = records.covered <= _LARGEST_RECORD_SCANNED * max(1, records.numbered)
    while is_narrow and is_light and not state.scan.done and time.perf_counter() < deadline:
        state.diagnosis.profile.pace(_SCAN_SECONDS / 2)


def first_paint(state: ViewState, filter_text: str, selected: Address | None) -> FirstPaint:
    columns = [column_id(key) for key in overview.ordered_keys(state)[:_COLUMNS]]
    query: Query = {"scope": "", "filter": filter_text, "sort": None}
    rows = answer(lambda: table.table_rows(state, query, 0, _ROWS, columns, _THUMBNAIL_SIDE))
    page = rows.get("result")
    shown = [row["address"] for row in page["rows"]] if page else []
    record = None
    if selected is not None:
        record = answer(lambda: inspector.record(state, selected, [])).get("result")
    return {
        "diagnosis": answer(lambda: findings.diagnosis(state)).get("result"),
        "answer": answer(lambda: findings.answer_request(state)).get("result"),
        "marks": answer(lambda: findings.marks(state, shown)).get("result"),
        "filter": filter_text,
        "columns": columns,
        "rows": page,
        "record": record,
        "pipeline": pipeline.pipeline_paint(state, selected) if state.trace else None,
        "charts": overview.header_charts(state, columns),
        "overview": overview.overview(state),
        "status": state.status(),
    }
