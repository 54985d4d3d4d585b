"""Steps that are flattened into an Example: RLDS episodes with no sidecar, frames, tracks."""

from collections import Counter
from dataclasses import replace

from ..._protos.parsed import Key
from ..feature_type import REST, Evidence, FeatureType, Kind, Role
from ..guessing.lags import difference_at, window
from ..sample import Column, Sample, parent
from .objects import is_object_name


def mark_episodes(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    for clock in sample.named("first"):
        prefix = parent(clock.key.name)
        if clock.key == Key(f"{prefix}is_first") and clock.longest > 1:
            members = [c for c in sample.columns.values() if c.key.name.startswith(prefix)]
            _mark_in_step(clock, members, readings)
            if prefix:
                _mark_sequences(members, readings)


def _mark_sequences(members: list[Column], readings: dict[Key, FeatureType]) -> None:
    """TFDS declares steps as a Sequence too, which elsewhere need not run in time."""
    for key in (column.key for column in members if readings[column.key].is_settled):
        reading = readings[key]
        if (reading.shape or () if reading.kind == Kind.NUMBERS else reading.lead)[:1] == (REST,):
            readings[key] = replace(reading, timed=True)


def mark_frames(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    for key, reading in list(readings.items()):
        clock = sample.columns[key]
        is_frames = reading.role == Role.PICTURE and bool(reading.lead) and clock.longest > 1
        if is_frames and not reading.timed and not is_object_name(key.name):
            readings[key] = replace(reading, timed=True)
            if not reading.is_settled:
                _mark_in_step(clock, list(sample.columns.values()), readings)


def mark_tracks(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """Lists under one `valid` flag that hold a series for each of n things, as Waymo's do."""
    for flag in sample.named("valid"):
        group = [c for key, c in sample.columns.items() if readings[key].valid == flag.key.name]
        group = [c for c in group if c.lengths == flag.lengths and not readings[c.key].timed]
        if not group or len(flag.lengths) > 1 or readings[flag.key].evidence > Evidence.CONTENT:
            continue
        root = flag.key.name.partition("/")[0] + "/"
        cousins = [c for c in sample.columns.values() if c.key.name.startswith(root)]
        counts = {
            c.longest for c in cousins if len(c.lengths) == 1 and 1 < c.longest < flag.longest
        }
        if things := min((n for n in counts if flag.longest % n == 0), default=0):
            parts = [window(column.arrays[0]) for column in group]
            is_time_first = 2 * sum(difference_at(p, things) < difference_at(p, 1) for p in parts)
            shape = (REST, things) if is_time_first > len(parts) else (things, REST)
            reason = f"other lists under {root} have {things} values"
            for key in (column.key for column in [flag, *group]):
                readings[key] = replace(
                    readings[key],
                    shape=shape,
                    role=Role.NONE,
                    evidence=Evidence.CONTENT,
                    reason=reason,
                )


def _mark_in_step(clock: Column, members: list[Column], readings: dict[Key, FeatureType]) -> None:
    lengths = {id(record): len(values) for values, record in clock.features if len(values)}
    for column in members:
        reading = readings[column.key]
        if column.key.is_list or reading.is_settled or reading.timed or reading.role == Role.MASK:
            continue
        widths = Counter(
            len(values) / lengths[id(record)]
            for values, record in column.features
            if id(record) in lengths
        )
        if len(widths) != 1 or not (width := next(iter(widths))) or width % 1:
            continue
        # Where every record has as many steps, a multiple of that may be chance.
        is_proven = len(set(lengths.values())) > 1 or clock.key.name.endswith("/is_first")
        if width == 1:
            shape = (REST,) if column.is_numeric else reading.shape
            readings[column.key] = replace(reading, shape=shape, timed=True)
        elif column.is_numeric and is_proven:
            readings[column.key] = FeatureType(
                Kind.NUMBERS,
                shape=(REST, int(width)),
                timed=True,
                evidence=Evidence.SIBLINGS,
                reason=f"{int(width)} values for each of {clock.key.name}",
            )
