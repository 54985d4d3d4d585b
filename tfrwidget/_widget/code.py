"""The request of the Code tab."""

from .._base.job import finish
from .._base.phrases import counted, sentences, when
from .._protocol.findings import Framework, ReaderCode
from .._protocol.table import Query
from .dispatch import SLICE_SECONDS, handles
from .queries import find_scope, subset_for
from .state import ViewState


@handles("code")
def code(state: ViewState, framework: Framework, query: Query) -> ReaderCode:
    """A reader of the rows listed."""
    if not state.statistics.records:
        state.diagnosis.profile.pace(SLICE_SECONDS)
    scope, statistics = subset_for(state, query).analysis.records, state.statistics
    task = state.analysis.code(framework, scope=scope, filter=query["filter"], so_far=statistics)
    summary = sentences(
        f"Reads {_described(state, query)}.",
        when(query["sort"], "They come in file order, not sorted."),
        when(
            not state.diagnosis.profile.is_whole,
            f"Written from the {counted(statistics.records, 'record')} scanned so far.",
        ),
    )
    return {"text": finish(task), "summary": summary}


def _described(state: ViewState, query: Query) -> str:
    scope = when(query.get("finding"), " at fault")
    if query.get("marked") is not None:
        scope = " that is marked"
    if query["scope"]:
        scope = f" of {find_scope(state, query['scope'])[0]['name']}"
    return f"every record{scope}" + when(query["filter"].strip(), f" where {query['filter']}")
