"""Watches one call through `sys.settrace`, and keeps what each statement of the user's did."""

import ast
import builtins
import sys
import traceback
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import FrameType
from typing import Any

from .expressions import Expression, Lineage, StatementRun
from .source import SourceFile, is_users, package_of_frame, source_of

MOST_STATEMENTS = 500
_CONVERSIONS = ("__bool__", "__len__", "__iter__", "__index__", "__int__", "__float__")
Hook = Callable[[FrameType, str, Any], Any]


@dataclass
class _Activation:
    """One running function of the user's."""

    source: SourceFile
    run: StatementRun | None = None
    instruction: int = -1


class Recorder:
    """Records one call. Of a long loop, only the first statements and the failing one are kept."""

    def __init__(self, lineage: Lineage) -> None:
        self.runs: list[StatementRun] = []
        """In the order in which they ended, so a helper's statements come before its caller's."""
        self.failure: Expression | None = None
        self._lineage = lineage
        self._activations: dict[FrameType, _Activation] = {}
        self._last_runs: dict[FrameType, StatementRun] = {}
        self._sources: dict[str, SourceFile | None] = {}
        self._own_package = ""

    def call(self, function: Callable[[], Any], own_package: str = "") -> Any:
        """`own_package` counts as the user's code even if it is installed."""
        self._own_package, debugger = own_package, sys.gettrace()
        sys.settrace(self._on_call)
        try:
            return function()
        except Exception as error:
            sys.settrace(debugger)
            self._locate(error)
            raise
        finally:
            sys.settrace(debugger)
            self._activations.clear()
            self._last_runs.clear()

    def _locate(self, error: Exception) -> None:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        for frame in reversed(frames):
            if (run := self._last_runs.get(frame)) and run.failed_at:
                self.failure = Expression(run, run.failed_at)
                return

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Hook | None:
        caller = self._activations.get(frame.f_back) if frame.f_back else None
        if is_users(frame, self._own_package) and (source := self._source(frame)):
            self._activations[frame] = _Activation(source)
            if caller and caller.run:
                self._pass_features(caller, frame)
            return self._in_users_code
        if caller and package_of_frame(frame) != "importlib":
            frame.f_trace_lines = False
            return self._in_library
        return None

    def _source(self, frame: FrameType) -> SourceFile | None:
        if (name := frame.f_code.co_filename) not in self._sources:
            self._sources[name] = source_of(name)
        return self._sources[name]

    def _pass_features(self, caller: _Activation, frame: FrameType) -> None:
        """A helper's arguments may be values of which the caller has not yet taken note."""
        assert caller.run and frame.f_back
        caller.run.trace_features(self._lineage)
        node = caller.source.node_at(frame.f_back.f_code, frame.f_back.f_lasti)
        if isinstance(node, ast.Call):
            names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
            names = names[1:] if names[:1] == ("self",) else names
            for name, given in zip(names, node.args, strict=False):
                self._lineage.note(frame.f_locals.get(name), caller.run.features.get(given, ()))

    def _in_library(self, frame: FrameType, event: str, argument: Any) -> Hook:
        if event == "return":
            self._hand_back(frame, argument)
        return self._in_library

    def _hand_back(self, frame: FrameType, result: Any) -> None:
        """Gives a function's result to the expression that called it."""
        back, name = frame.f_back, frame.f_code.co_name
        caller = self._activations.get(back) if back else None
        if result is None or not back or not caller or name in _CONVERSIONS:
            return
        node = caller.source.node_at(back.f_code, back.f_lasti)
        if not node or not caller.run or not caller.run.holds(node):
            given = [*frame.f_locals.values(), *dict(frame.f_locals.get("kwargs", {})).values()]
            self._lineage.note(result, self._lineage.of(given))
        elif not isinstance(node, ast.Call) or not _is_callback(name):
            caller.run.values[node] = result

    def _in_users_code(self, frame: FrameType, event: str, argument: Any) -> Hook:
        active = self._activations[frame]
        node = active.source.node_at(frame.f_code, frame.f_lasti)
        if event == "line" and node:
            statement = active.source.statement_of(node, frame.f_code)
            is_same = active.run is not None and active.run.node is statement
            is_repeat = frame.f_lasti <= active.instruction and isinstance(statement, ast.For)
            if not is_same or is_repeat:
                self._finish(active, frame)
                if not _is_comprehension(frame):
                    active.run = StatementRun(active.source, statement, names_in(frame))
            active.instruction = frame.f_lasti
        elif event == "exception" and active.run and not issubclass(argument[0], StopIteration):
            active.run.failed_at = node or active.run.node
            self._last_runs[frame] = active.run
        elif event == "return":
            self._finish(active, frame, argument)
            self._hand_back(frame, argument)
            del self._activations[frame]
        return self._in_users_code

    def _finish(self, active: _Activation, frame: FrameType, returned: Any = None) -> None:
        if run := active.run:
            run.finish(names_in(frame), self._lineage, returned)
            if len(self.runs) < MOST_STATEMENTS or run.failed_at:
                self.runs.append(run)
        active.run = None


def _is_callback(name: str) -> bool:
    """Whether a C function may have called this, whose own result is then something else."""
    is_special = name.endswith(("__", "_dispatcher", "<genexpr>"))
    return is_special and name not in ("__call__", "__new__")


def _is_comprehension(frame: FrameType) -> bool:
    return frame.f_code.co_name in ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


def names_in(frame: FrameType) -> Mapping[str, Any]:
    return ChainMap(dict(frame.f_locals), frame.f_globals, vars(builtins))
