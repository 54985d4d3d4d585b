"""What `info` says."""

from collections.abc import Iterator, Sequence
from typing import Any

from .._analysis.analysis import Analysis
from .._base.phrases import byte_size, counted, printable, when
from .._records.shard import storage_names
from .._render.digest import digests, values_summary
from .._render.text import percent
from .._stats.statistics import Statistics

_WIDEST_PADDING = 48


def describe(analysis: Analysis, statistics: Statistics) -> dict[str, Any]:
    records = analysis.records
    shards = [shard for shard in records.shards if not shard.refusal]
    return {
        "name": analysis.title,
        "type": analysis.schema.sample.type or None,
        "files": [shard.source.path for shard in shards],
        "bytes": sum(shard.size for shard in shards),
        "bytes_exact": records.has_exact_size,
        "compression": sorted({shard.compression for shard in shards if shard.compression}),
        "storage": storage_names(shards),
        "splits": list(analysis.splits.files),
        "records": records.estimate(),
        "records_exact": records.done,
        "scanned": statistics.records,
        "features": [
            {
                "name": digest.name,
                "type": digest.type,
                "missing": statistics.records - digest.found.present + digest.found.kindless,
                "values": values_summary(digest),
            }
            for digest in digests(statistics, analysis.schema, len(statistics.features))
        ],
    }


def lines(found: dict[str, Any]) -> Iterator[str]:
    facts = [
        when(not found["records_exact"], "~") + counted(found["records"], "record"),
        found["type"],
        counted(len(found["files"]), "file"),
        when(not found["bytes_exact"], "~") + byte_size(found["bytes"]),
        " and ".join(found["storage"]),
    ]
    yield f"{found['name']}: {', '.join(filter(None, facts))}"
    if found["splits"]:
        yield printable(f"Splits: {', '.join(found['splits'])}")
    rows = [
        (
            f["name"],
            f["type"],
            when(f["missing"], percent(f["missing"], found["scanned"])),
            f["values"],
        )
        for f in found["features"]
    ]
    if rows:
        yield ""
        yield from aligned([("feature", "type", "missing", "values"), *rows])
    if found["scanned"] != found["records"] or not found["records_exact"]:
        yield f"\nThe figures cover {counted(found['scanned'], 'record')}. --all scans them all."


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    cells = [list(map(printable, row)) for row in rows]
    widths = [min(_WIDEST_PADDING, max(map(len, column))) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
