"""Finds every parse spec in pasted code, on every way through its conditions."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..._base.errors import TFRecordError
from ..._codegen.spec_entries import DESCRIPTION_TYPES
from ..._faults.catalogue.spec_code import Gap, Unchecked
from ..._schema.sample import words
from .branches import Branches
from .constants import Position, Unknown
from .expressions import Observations, TooLongError, dotted, position_of
from .feature_calls import (
    DESCRIPTION,
    FEATURE_CLASSES,
    FIXED_LEN,
    FIXED_LEN_SEQUENCE,
    FeatureCall,
    build_spec,
)
from .interpreter import Interpreter
from .parse_spec import Alternative, FeatureSpec, Spec
from .parsers import described

_STEPS_OF_ALL_RUNS = 450_000
_MOST_DICTS = 100
_LIST_WORDS = {"sequence", "sequences", "seq", "sequential", "lists", "steps"}
_CONTEXT_WORDS = {"context", "ctx"}
Entries = dict[Any, Any]
Place = tuple[Position | None, Any]
"""Where a feature is written, and the key that it has there."""


class _Found(NamedTuple):
    """One spec. Those with the same `group` are asked for together."""

    features: Entries
    lists: Entries | None
    group: tuple[int, int | None] | None
    """The run and the function; None for a spec that the code as it stands does not use."""

    def places(self) -> set[Place]:
        return _places(self.features) | _places(self.lists or {})


def specs_in(tree: ast.Module) -> Spec:
    written = _written_features(tree)
    runs, branches = _read(tree)
    found = _specs_of(runs, has_calls=any(written.values()))
    unread = {line for run in runs for line in run.unread_lines}
    unread |= {c.line for run in runs for c in run.parser_calls if not _calls(c.features, c.lists)}
    if left := written.keys() - _positions(found):
        # What a flag or a default argument switches off is read too, since the user may switch it.
        switched, _ = _read(tree, _switch_test(tree))
        for each in _specs_of(switched, has_calls=any(written.values())):
            lists = each.lists and _only(each.lists, left)
            found.append(_Found(_only(each.features, left), lists, None))
    if not any(_calls(each.features, each.lists) for each in found):
        raise TFRecordError(
            "The code has no dict of features. Paste each feature with its key, as in "
            "{'label': tf.io.FixedLenFeature([], tf.int64)}."
        )
    unchecked = [Unchecked(Gap.UNREACHED, at.line) for at in written.keys() - _positions(found)]
    unchecked += [Unchecked(Gap.OTHER_CODE, line) for line in unread]
    return _merged(found, unchecked, branches)


def _read(
    tree: ast.Module, is_switch: Callable[[ast.AST], bool] | None = None
) -> tuple[list[Observations], Branches]:
    """What each run met. A function counts with unknown arguments only if no run called it."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    branches, interpreters = Branches(), []
    try:
        for _ in branches.runs():
            interpreters.append(Interpreter(branches.choose, is_switch))
            interpreters[-1].read(tree, names)
            if sum(each.steps for each in interpreters) > _STEPS_OF_ALL_RUNS:
                break
    except (TooLongError, RecursionError):
        raise TFRecordError(
            "The code loops or nests too much to be read without running it. "
            "Paste less of it, or pass the dict of features itself."
        ) from None
    called = {node for each in interpreters for node in each.called}
    runs = [Observations() for _ in interpreters]
    for run, each in zip(runs, interpreters, strict=True):
        for part in (p for node, parts in each.parts.items() if node not in called for p in parts):
            run.parser_calls += part.parser_calls
            run.dicts |= {at: d for at, d in part.dicts.items() if d[1] or at not in run.dicts}
            run.pairs += part.pairs
            run.unread_lines |= part.unread_lines
    return runs, branches


def _written_features(tree: ast.Module) -> dict[Position, bool]:
    """Where each feature is written, and whether it is a call of one of TensorFlow's classes."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    features = [c for c in calls if dotted(c.func).rpartition(".")[2] in FEATURE_CLASSES]
    if features:
        return dict.fromkeys(map(position_of, features), True)
    values = (each for node in ast.walk(tree) if isinstance(node, ast.Dict) for each in node.values)
    names = (v for v in values if isinstance(v, ast.Constant) and v.value in DESCRIPTION_TYPES[1:])
    return dict.fromkeys(map(position_of, names), False)


def _switch_test(tree: ast.Module) -> Callable[[ast.AST], bool]:
    arguments = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}

    def is_switch(node: ast.AST) -> bool:
        if isinstance(node, ast.Compare):
            name = dotted(node.left)
            return name in arguments or name.isupper()
        return isinstance(node, ast.Name | ast.Attribute | ast.Constant | ast.ExceptHandler)

    return is_switch


def _specs_of(runs: list[Observations], *, has_calls: bool) -> list[_Found]:
    found = [
        _Found(_entries(call.features), _entries(call.lists), (number, call.function))
        for number, run in enumerate(runs)
        for call in run.parser_calls
        if _calls(call.features, call.lists)
    ]
    parsed = {place for each in found for place in each.places()}
    for number, run in enumerate(runs):
        for at, (features, lists) in enumerate(_unparsed(run, parsed, has_calls)):
            found.append(_Found(features, lists, None if parsed else (number, -at)))
    return found


def _entries(part: Any) -> Any:
    """An unknown dict is one unknown entry."""
    if isinstance(part, Unknown):
        return {part: part}
    return part if isinstance(part, dict | None) else {}


def _calls(*parts: Any) -> list[FeatureCall]:
    values = [value for part in parts if isinstance(part, dict) for value in part.values()]
    return [value for value in values if isinstance(value, FeatureCall) and value.is_feature]


def _places(entries: Entries) -> set[Place]:
    return {(call.position, key) for key, call in entries.items() if isinstance(call, FeatureCall)}


def _positions(found: list[_Found]) -> set[Position | None]:
    return {position for each in found for position, _ in each.places()}


def _only(entries: Entries, positions: set[Position]) -> Entries:
    calls = ((key, call) for key, call in entries.items() if isinstance(call, FeatureCall))
    return {key: call for key, call in calls if call.position in positions}


def _unparsed(
    run: Observations, parsed: set[Place], has_calls: bool
) -> Iterator[tuple[Entries, Entries | None]]:
    """The specs that no parser is given. Names and classes then say which dict is which."""
    paired: set[int] = set()
    for pair in run.pairs:
        is_spec = len(pair) == 2 and all(isinstance(part, dict | None) for part in pair)
        if is_spec and _calls(*pair) and not all(_places(part or {}) <= parsed for part in pair):
            paired |= set(map(id, pair))
            yield pair[0] or {}, pair[1] or {}
    named = [
        (described(entries) if _is_description(entries, name, has_calls) else entries, name)
        for entries, name in run.dicts.values()
    ]
    named = [(e, name) for e, name in named if _calls(e) and not _places(e) <= parsed]
    held = [_places(entries) for entries, _ in named[: _MOST_DICTS + 1]]
    # A dict that went into a later one, or into a named one, is a part of that spec.
    named = [
        (entries, name)
        for at, (entries, name) in enumerate(named[:_MOST_DICTS])
        if id(entries) not in paired
        and not any(held[at] <= later for later in held[at + 1 :])
        and not (not name and any(held[at] < earlier for earlier in held[:at]))
    ]
    is_list = [_is_for_lists(entries, name, len(named) > 1) for entries, name in named]
    plain = [pair for pair, flag in zip(named, is_list, strict=True) if not flag]
    if any(is_list) or any(_CONTEXT_WORDS.intersection(words(name)) for _, name in plain):
        lists = [pair[0] for pair, flag in zip(named, is_list, strict=True) if flag] or [{}]
        contexts = [entries for entries, _ in plain] or [{}]
        yield from ((context, steps) for context in contexts for steps in lists)
    else:
        yield from ((entries, None) for entries, _ in plain)


def _is_description(entries: Entries, name: str, has_calls: bool) -> bool:
    values = list(entries.values())
    if has_calls or not all(isinstance(value, str | Unknown | None) for value in values):
        return False
    is_named = DESCRIPTION in words(name) and any(isinstance(value, str) for value in values)
    return is_named or any(value in DESCRIPTION_TYPES[1:] for value in values)


def _is_for_lists(entries: Entries, name: str, has_company: bool) -> bool:
    calls, named = _calls(entries), set(words(name))
    has_fixed = any(call.name == FIXED_LEN for call in calls)
    if named & _CONTEXT_WORDS:
        return False
    if named & _LIST_WORDS:
        return has_company or not has_fixed
    return not has_fixed and any(
        call.name == FIXED_LEN_SEQUENCE and (has_company or not call.arguments.get("allow_missing"))
        for call in calls
    )


def _merged(found: list[_Found], unchecked: list[Unchecked], branches: Branches) -> Spec:
    specs = [build_spec(each.features, each.lists) for each in found]
    groups: dict[tuple[int, int | None], set[FeatureSpec]] = {}
    for each, spec in zip(found, specs, strict=True):
        if each.group:
            groups.setdefault(each.group, set()).update(spec.features)
    features = _distinct(entry for spec in specs for entry in spec.features)
    # Which keys are asked for is known once each side is read. A size may take a combination.
    varies = len({(entry.key, entry.line) for entry in features}) < len(features)
    if branches.has_sides_left or (branches.has_combinations_left and varies):
        unchecked = [*unchecked, Unchecked(Gap.COMBINATIONS)]
    findings = {(f.title, f.line): f for spec in specs for f in spec.findings}
    return Spec(
        features,
        _distinct(constraint for spec in specs for constraint in spec.constraints),
        tuple(findings.values()),
        _distinct([*(each for spec in specs for each in spec.unchecked), *unchecked]),
        _distinct(Alternative(frozenset(asked), group[1]) for group, asked in groups.items()),
    )


def _distinct(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(items))
