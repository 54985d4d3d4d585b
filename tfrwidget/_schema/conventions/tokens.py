"""Training rows of language models: which features number, place and weigh a list's tokens.

MaxText writes `inputs_segmentation` and `inputs_position`, SeqIO and Grain `inputs_segment_ids` and
`inputs_positions`, and T5X `decoder_segment_ids`, `decoder_positions` and `decoder_loss_weights`.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import ParsedColumns
from ..._protos.parsed import Key, StoredKind
from ..._records.spread import spread_out
from ..feature_type import REST, FeatureType, Kind, Role, TokenSiblings
from ..sample import Column, Sample
from ..tokens.packing import Shift, TokenColumns, shifts
from .padding import is_tokens_name

_SEGMENT_WORDS = {"segmentation", "segment", "segments", "seg", "document", "doc", "attention"}
_POSITION_WORDS = {"position", "positions", "pos"}
_WEIGHT_WORDS = {"weight", "weights", "mask", "masks"}
_LOSS_WORDS = {"loss", "completion", "assistant"}
_MARKER_WORDS = _SEGMENT_WORDS | _POSITION_WORDS | _WEIGHT_WORDS | _LOSS_WORDS
_NOT_TEXT_WORDS = _MARKER_WORDS - {"document", "doc", "completion", "assistant"}
_NOT_TEXT_WORDS |= {"type", "types", "tag", "tags", "label", "class"}
_FILLER_WORDS = {"id", "ids", "token", "tokens"}
_INPUT, _TARGET = "input", "target"
_SYNONYMS = dict.fromkeys(("inputs", "x"), _INPUT)
_SYNONYMS |= dict.fromkeys(("targets", "label", "labels", "y"), _TARGET)
_MOST_COLUMNS = 32
_RECORDS = 24
_FEWEST_DISTINCT = 50


def holds_text(column: Column, feature_type: FeatureType) -> bool:
    """Whether a column's ids are the tokens of text, and no tags, positions or classes."""
    if feature_type.siblings.inputs:
        return True
    is_int = column.stored == StoredKind.INT or "int" in feature_type.dtype
    is_named = is_int and feature_type.shape != () and is_tokens_name(column.key.name)
    is_tokens = feature_type.role == Role.TOKENS or (is_named and not feature_type.role)
    return is_tokens and column.words.isdisjoint(_NOT_TEXT_WORDS)


def is_target_name(column: Column) -> bool:
    return _TARGET in _subject(column)


def mark_siblings(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """Links lists of ids to their segment ids, positions, inputs and loss weights."""
    named = sample.named(*sorted({*_MARKER_WORDS, *_SYNONYMS, _TARGET}))
    if not any(column.longest > 2 for column in named):
        return
    lists = [
        column
        for column in sample.columns.values()
        if column.is_numeric and column.longest > 2 and not column.key.is_list
        if not readings[column.key].is_settled or len(readings[column.key].shape or ()) == 1
    ][:_MOST_COLUMNS]
    ints = [column for column in lists if column.stored == StoredKind.INT]
    ids = [c for c in ints if c.words.isdisjoint(_NOT_TEXT_WORDS - {"label"})]
    for column in ids:
        _mark_packed(column, ints, readings)
    inputs = [c for c in ids if readings[c.key].role == Role.TOKENS and not is_target_name(c)]
    targets = [column for column in ids if is_target_name(column)]
    for column in targets:
        if inputs or readings[column.key].role == Role.TOKENS:
            _mark_target(column, inputs, lists, sample, readings)
    for column in [] if targets else inputs:  # The model shifts such inputs into its own targets.
        if weights := _weights_of(column, lists):
            _link(column, readings, weights=weights, is_target=True)


def _subject(column: Column) -> set[str]:
    """The words that say whose tokens a feature is about: `decoder` for `decoder_positions`."""
    return {_SYNONYMS.get(word, word) for word in column.words - _MARKER_WORDS - _FILLER_WORDS}


def _about(tokens: Column, columns: Iterable[Column], marker_words: set[str]) -> list[Column]:
    """The columns with such a word that go with these tokens, the most closely named first."""
    found = [
        column
        for column in columns
        if column.words & marker_words and column is not tokens
        if _subject(column) <= _subject(tokens) and tokens.lines_up_with(column.key)
    ]
    return sorted(found, key=lambda column: -len(_subject(column)))


def _distinct(column: Column) -> int:
    return len(np.unique(np.concatenate([array[:512] for array in column.arrays])))


def _link(column: Column, readings: dict[Key, FeatureType], **links: object) -> None:
    known = readings[column.key]
    readings[column.key] = replace(known, siblings=replace(known.siblings, **links))  # type: ignore[arg-type]


def _as_list(feature_type: FeatureType, role: Role, valid: str) -> FeatureType:
    """Drops a guessed shape: a long row of segment ids can pass for a picture."""
    if not feature_type.is_settled and not feature_type.is_flat:
        feature_type = FeatureType(Kind.NUMBERS, shape=(REST,), siblings=feature_type.siblings)
    pad = feature_type.pad if role and not valid else None
    return replace(feature_type, role=role, valid=valid, pad=pad, timed=False)


def _mark_packed(tokens: Column, ints: list[Column], readings: dict[Key, FeatureType]) -> None:
    positions = next(iter(_about(tokens, ints, _POSITION_WORDS)), None)
    candidates = _about(tokens, ints, _SEGMENT_WORDS)
    segments = next((c for c in candidates if _numbers_documents(c, positions)), None)
    if not segments:
        return
    is_named = is_tokens_name(tokens.key.name) or _subject(tokens) == _subject(segments)
    if not is_named and _distinct(tokens) <= _FEWEST_DISTINCT:
        return
    name = segments.key.name
    readings[tokens.key] = _as_list(readings[tokens.key], Role.TOKENS, name)
    _link(tokens, readings, segments=name, positions=positions.key.name if positions else "")
    readings[segments.key] = _as_list(readings[segments.key], Role.NONE, "")
    if positions:
        readings[positions.key] = _as_list(readings[positions.key], Role.NONE, name)


def _numbers_documents(column: Column, positions: Column | None) -> bool:
    """Whether a column counts up from 1, unlike BERT's `segment_ids`, which begin with 0."""
    rows = spread_out([values for values, _ in column.features if values.any()], _RECORDS)
    may_begin_masked = is_target_name(column)

    def counts_up(row: Array) -> bool:
        is_rising = (np.diff(row[row != 0]) >= 0).all()
        return bool(is_rising and row.min() >= 0 and (row[0] or may_begin_masked))

    if not rows or 4 * sum(map(counts_up, rows)) < 3 * len(rows):
        return False
    most = max(len(np.unique(row[row != 0])) for row in rows)
    if "attention" in column.words:
        return most > 1
    if _subject(column):
        return most > 1 or positions is not None
    # Two segments under a bare name may be a pair of sentences, whose positions run on.
    return most > 2 or (positions is not None and any(map(_restarts, positions.arrays)))


def _restarts(positions: Array) -> bool:
    return bool(np.count_nonzero(positions == positions.min(where=positions > 0, initial=1)) > 1)


def _weights_of(tokens: Column, lists: list[Column]) -> tuple[str, ...]:
    return tuple(
        column.key.name
        for column in _about(tokens, lists, _WEIGHT_WORDS)
        if column.words & _LOSS_WORDS or is_target_name(column)
    )


def _mark_target(
    targets: Column,
    inputs: list[Column],
    lists: list[Column],
    sample: Sample,
    readings: dict[Key, FeatureType],
) -> None:
    own = readings[targets.key].siblings.segments
    weights = (*_weights_of(targets, lists), *filter(None, [own]))
    beside = [column for column in inputs if targets.lines_up_with(column.key)]
    given = next((c for c in beside if _predicts(c, targets, weights, sample, readings)), None)
    if given:
        source = readings[given.key]
        readings[targets.key] = _as_list(readings[targets.key], Role.TOKENS, source.valid)
        _link(targets, readings, inputs=given.key.name, segments=own or source.siblings.segments)
    elif readings[targets.key].role != Role.TOKENS:
        if readings[targets.key].role or not readings[targets.key].is_flat:
            return
        if any(_INPUT in _subject(c) for c in inputs) and _distinct(targets) > _FEWEST_DISTINCT:
            readings[targets.key] = replace(readings[targets.key], role=Role.TOKENS)
        elif not beside:
            return
    if inputs or weights:
        _link(targets, readings, weights=weights, is_target=True)


def _predicts(
    inputs: Column,
    targets: Column,
    weights: tuple[str, ...],
    sample: Sample,
    readings: dict[Key, FeatureType],
) -> bool:
    """Whether the targets are the inputs over again, shifted or not, in most documents."""
    siblings: TokenSiblings = readings[inputs.key].siblings
    names = inputs.key.name, targets.key.name, siblings.segments
    records = spread_out(sample.records, _RECORDS)
    parsed = ParsedColumns(records, frozenset([*names, *weights]))
    columns = TokenColumns(parsed, len(records), [*names, *weights])
    found, _ = shifts(columns, *names, columns.are_weighted(weights))
    agreeing = np.isin(found, (Shift.NEXT, Shift.SAME)).sum()
    return bool(agreeing and 3 * agreeing >= 2 * (found != Shift.TOO_SHORT).sum())
