"""Two lists that make one thing: sparse indices and values, or the x and y of points."""

import re
from dataclasses import replace

from ..._protos.parsed import Key, StoredKind
from ..feature_type import REST, Evidence, FeatureType, Format, Kind, Role
from ..guessing.lags import difference_at, window
from ..sample import Sample

_INDICES = re.compile(r"(.*?)(indices|indexes|index|idx|ids)")
_POINT_WORDS = {"xy", "xyz", "point", "points", "pos", "position", "positions", "coords"}
_POINT_WORDS |= {"coordinates", "vertices", "cloud", "landmarks", "trajectory"}


def mark_sparse(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    for indices in sample.named("indices", "indexes", "index", "idx", "ids"):
        match = _INDICES.fullmatch(indices.key.name)
        if (
            not match
            or indices.stored != StoredKind.INT
            or indices.longest < 2
            or indices.key.is_list
        ):
            continue
        for key in (Key(match[1] + word) for word in ("values", "value", "vals", "val")):
            is_pair = key in readings and sample.columns[key].is_numeric
            if is_pair and not readings[key].is_settled and indices.lines_up_with(key):
                readings[indices.key] = FeatureType(Kind.NUMBERS, shape=(REST,))
                readings[key] = FeatureType(
                    Kind.NUMBERS,
                    shape=(REST,),
                    format=Format.SPARSE,
                    partner=indices.key.name,
                    evidence=Evidence.SIBLINGS,
                    reason=f"one value for each of {indices.key.name}",
                )


def mark_points(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    for column in sample.named(*_POINT_WORDS):
        reading = readings[column.key]
        if column.stored != StoredKind.FLOAT or reading.role or column.key.is_list or reading.timed:
            continue
        width = next((len(word) for word in ("xyz", "xy") if word in column.words), 0)
        fits = width and column.longest > 3 * width and not any(n % width for n in column.lengths)
        if fits and reading.is_flat and not reading.is_settled:
            reason = f"the name says {width} values a point, and the length agrees"
            reading = replace(
                reading, shape=(REST, width), evidence=Evidence.CONTENT, reason=reason
            )
        if len(reading.shape or ()) == 2 and (reading.shape or ())[-1] in (2, 3):
            readings[column.key] = replace(reading, role=Role.POINTS)
    for column in sample.named("x"):
        name, reading = column.key.name, readings[column.key]
        y = column.key._replace(name=name[:-1] + "y")
        if not (name.endswith("x") and y in readings and column.is_numeric and column.items):
            continue
        is_list = column.longest > 2 or column.key.is_list
        if is_list and sample.columns[y].is_numeric and column.lines_up_with(y):
            part = window(column.arrays[0])
            is_path = name == "x" and difference_at(part, 1) < 0.5 * part.std()
            is_place = name.endswith("/x") or bool(column.words & _POINT_WORDS) or is_path
            is_drawn = is_place and not column.words & {"keypoint", "keypoints"}
            readings[column.key] = replace(
                reading, partner=y.name, role=Role.POINTS if is_drawn else reading.role
            )
