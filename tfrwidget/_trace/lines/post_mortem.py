"""The user's lines in the traceback of an error that was raised before any trace began."""

import traceback

from .expressions import Expression, Lineage, StatementRun
from .recorder import names_in
from .source import is_users, source_of


def failing_expressions(error: BaseException) -> list[Expression]:
    """The expression that each of the user's frames was evaluating, the outermost first."""
    found, entry = [], error.__traceback__
    for frame, _ in traceback.walk_tb(entry):
        assert entry
        source = source_of(frame.f_code.co_filename) if is_users(frame) else None
        if source and (node := source.node_at(frame.f_code, entry.tb_lasti)):
            run = StatementRun(source, source.statement_of(node, frame.f_code), names_in(frame))
            run.failed_at = node
            run.finish({}, Lineage(()))
            found.append(Expression(run, node))
        entry = entry.tb_next
    return found
