"""An export from start to end: the format by the path's suffix, the scans it needs, the files."""

import os
from collections.abc import Mapping
from typing import Any

from .._base.job import Task, counting_bar, finish
from .._output.export.coco import CocoExport
from .._storage.places import Location, place_of, shown
from .._storage.staging import Staging, disk_for
from .analysis import Analysis


def export(
    analysis: Analysis, path: Location, overwrite: bool, storage_options: Mapping[str, Any] | None
) -> None:
    """All files appear together, or after an error none."""
    place = place_of(path)
    target, records, schema = shown(place), analysis.records, analysis.schema
    if (suffix := os.path.splitext(target)[1].lower()) not in (".parquet", ".pq", ".json"):
        raise ValueError(
            "`export` goes by the suffix: end the name with .parquet, or with .json for COCO. "
            "For record files, use `tfrwidget.write`."
        )
    records.require_unchanged()
    splits = analysis.splits if len(analysis.splits.files) > 1 else None
    with Staging(disk_for(place, storage_options), analysis.listing.paths) as staging:
        staging.require_free(target, overwrite)
        if suffix == ".json":
            coco = CocoExport(records, schema, splits)
            if coco.must_number_classes:
                coco.number_classes(finish(analysis.whole.profile()).statistics)
            with counting_bar("Exporting", records.numbered if records.done else None) as advance:
                staging.write(target, coco.chunks(staging, target, overwrite, advance))
        else:
            from .._output.export.parquet import ParquetExport

            statistics = finish(analysis.profile()).statistics
            types = finish(Task(analysis.arrow.types(None)))
            table = ParquetExport(records, schema, statistics, types, splits)
            with counting_bar("Exporting", statistics.records) as advance:
                staging.write(target, table.chunks(advance))
        records.require_unchanged()
        staging.commit()
