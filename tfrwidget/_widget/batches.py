"""Requests of the Batch tab."""

from .._analysis.batching import BatchCheck, measuring
from .._base.errors import TFRecordError
from .._base.job import Task, Until
from .._base.phrases import counted, when
from .._protocol.table import BatchedFeature, BatchPreview, BatchVerdict, Query
from .._protos.parsed import Key, column_name
from .._render.batches import batched, stacks
from .._render.cards import column_id
from .._render.order import in_display_order
from .dispatch import handles, wait_for
from .progressive import coverage_of, fill
from .queries import list_state, query_key, rows_for
from .state import ViewState

LARGEST_BATCH = 4096
_FEATURES_LISTED = 200


def _check_size(size: int) -> None:
    if not 1 <= size <= LARGEST_BATCH:
        raise TFRecordError(f"The batch size must be from 1 to {LARGEST_BATCH:,}.")


@handles("batch")
def batch(state: ViewState, query: Query, size: int, number: int) -> BatchPreview:
    """Batch `number` of the rows listed, or the last one if there are fewer."""
    _check_size(size)
    rows = rows_for(state, query)
    wait_for(rows.reaching(number * size, (number + 1) * size), rows.label)
    listed = list_state(rows)
    batches = -(-listed["total"] // size)
    number = max(0, min(number, batches - 1))
    addresses = rows.addresses(number * size, (number + 1) * size)
    task = state.kept("batch", tuple(addresses), lambda: Task(measuring(state.analysis, addresses)))
    try:
        wait_for(task, "Decoding")
    finally:
        if task.failure:
            state.forget("batch")
    forms = task.result
    is_stacked = {key: stacks(forms[key]) for key in in_display_order(state.schema, forms)}

    def describe(key: Key) -> BatchedFeature:
        return {**batched(forms[key]), "column": column_id(key), "name": column_name(key, forms)}

    failing_first = sorted(is_stacked, key=is_stacked.__getitem__)
    return {
        "number": number,
        "batches": batches,
        "isExact": listed["isExact"],
        "records": [{"address": at, "label": state.label(at)} for at in addresses],
        "features": list(map(describe, failing_first[:_FEATURES_LISTED])),
        "featureCount": len(forms),
        "brokenCount": len(forms) - sum(is_stacked.values()),
    }


@handles("batchCheck")
def batch_check(state: ViewState, query: Query, size: int) -> BatchVerdict:
    """Whether every batch of the rows listed can be stacked."""
    _check_size(size)
    rows = rows_for(state, query)
    check = state.kept("check", query_key(query), lambda: BatchCheck(state.analysis, rows, None))
    check.budget = state.budget
    job = Until(check, lambda: check.first_failing(size) is not None)
    fill(state, job, has_begun=bool(check.checked) or not rows.is_plain)
    list_state(rows)
    failing = check.first_failing(size)
    is_whole = rows.subset.analysis is state.analysis and rows.matches is None
    subject = "The dataset does" if is_whole else "The rows listed do"
    if failing is not None:
        verdict = f"{subject} not batch: batch {failing + 1:,} is the first that fails."
    elif check.is_complete:
        verdict = when(check.checked, "Every batch stacks.")
    else:
        verdict = "No batch has failed so far."
    text = f"checked {when(check.is_complete, 'all ')}{counted(check.checked, 'record')}"
    coverage = coverage_of(state, job, text, is_complete=check.is_complete or failing is not None)
    return {"failing": failing, "verdict": verdict, "coverage": coverage}
