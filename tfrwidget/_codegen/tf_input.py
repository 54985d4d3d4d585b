"""The TensorFlow lines that define `records`: serialized, and exactly the dataset's."""

import os
from itertools import groupby

import numpy as np

from .._base.arrays import Array
from .._base.phrases import when
from .._records.damage import Cause
from .._records.formats import UNCOMPRESSED, FileFormat
from .fields import Fields
from .paths import files_assignment
from .script import Script, comment
from .sources import Source, numbers_assignment, opening

COMPRESSION_TYPES = {UNCOMPRESSED: "", "gzip": "GZIP", "zlib": "ZLIB", "snappy": "SNAPPY"}
_GLOB = "sorted(tf.io.gfile.glob({}))"
_MOST_CODEC_CHANGES = 4
_HARMLESS = (Cause.EMPTY_FILE, Cause.TFDS_COUNT)


def records_lines(script: Script, source: Source, fields: Fields) -> list[str]:
    runs = _by_codec(source)
    if reason := _obstacle(source, [codec for codec, _ in runs]):
        return [
            *comment(f"{reason}, so tfrwidget reads the records."),
            *opening(script, source, fields, decodes=False),
            "records = tf.data.Dataset.from_generator(",
            "    lambda: (record.raw for record in source),",
            "    output_signature=tf.TensorSpec([], tf.string),",
            ")",
        ]
    lines = source.access_note
    for at, (codec, paths) in enumerate(runs):
        option = when(codec != UNCOMPRESSED, f', compression_type="{COMPRESSION_TYPES[codec]}"')
        reader = f"tf.data.TFRecordDataset(files{option})"
        lines += files_assignment(paths, source.listing, _GLOB)
        lines.append(f"records = records.concatenate({reader})" if at else f"records = {reader}")
    return lines + [line for choice in source.choices for line in _chosen(script, choice)]


def _by_codec(source: Source) -> list[tuple[str, list[str]]]:
    """Runs of files. One that has not been read yet is taken to be like its namesakes."""

    def ending(path: str) -> str:
        return os.path.splitext(path)[1].strip("0123456789-of")

    known = {
        ending(s.source.path): s.compression for s in source.shards if s.compression and s.size
    }
    codecs: list[tuple[str, str]] = []
    for shard in source.shards:
        path = shard.source.path
        if shard.size and not shard.compression and ending(path) not in known and shard.probe():
            known[ending(path)] = shard.compression or UNCOMPRESSED
        codec = shard.compression if shard.size else codecs[-1][0] if codecs else None
        if not shard.refusal:
            codecs.append((codec or known.get(ending(path), UNCOMPRESSED), path))
    runs = groupby(codecs, lambda pair: pair[0])
    return [(codec, [path for _, path in run]) for codec, run in runs]


def _obstacle(source: Source, codecs: list[str]) -> str:
    """Why TFRecordDataset would not give these records, if it would not."""
    formats = {shard.format or FileFormat.named_by(shard.name) for shard in source.shards}
    if FileFormat.ARRAY_RECORD in formats:
        return "TFRecordDataset cannot read ArrayRecord files"
    if source.filter:
        return "TensorFlow cannot apply the filter"
    if foreign := [codec for codec in codecs if codec not in COMPRESSION_TYPES]:
        return f"TFRecordDataset cannot unpack these {foreign[0]} files"
    if len(codecs) > _MOST_CODEC_CHANGES:
        return "The files are compressed in different ways"
    if any("://" in path and not path.startswith("gs://") for path in source.paths):
        return "TensorFlow by itself reads only local files and gs:// URLs"
    if any(damage.cause not in _HARMLESS for shard in source.shards for damage in shard.damage):
        return "TensorFlow would stop at the damage in these files"
    if not all(map(_runs_forward, source.choices)):
        return "TFRecordDataset only reads forward from the start"
    return ""


def _runs_forward(choice: slice | Array) -> bool:
    if isinstance(choice, slice):
        return all((bound or 0) >= 0 for bound in (choice.start, choice.stop, choice.step))
    return bool((np.diff(choice) > 0).all())


def _chosen(script: Script, choice: slice | Array) -> list[str]:
    if not isinstance(choice, slice):
        script.imports.add("import numpy as np")
        return [
            *numbers_assignment(script, choice),
            "keep = tf.data.Dataset.from_tensor_slices(np.bincount(numbers) > 0)",
            "records = tf.data.Dataset.zip((records, keep)).filter(lambda _, is_kept: is_kept)",
            "records = records.map(lambda record, _: record)",
        ]
    start = choice.start or 0
    calls = when(start, f".skip({start})")
    calls += "" if choice.stop is None else f".take({max(0, choice.stop - start)})"
    calls += when(choice.step not in (None, 1), f".shard({choice.step}, 0)")
    return [f"records = records{calls}"] if calls else []
