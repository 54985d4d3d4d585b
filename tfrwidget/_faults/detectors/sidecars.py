"""Detects sidecars that cannot be read, that disagree, or that promise what the folder lacks."""

import os
from collections.abc import Iterator

from ..._schema.conventions.labels import is_label
from ..catalogue.sidecars import AbsentSplits, BadSidecar, SidecarsDisagree
from ..context import CheckContext
from ..registry import detector


@detector
def unreadable_sidecars(context: CheckContext) -> Iterator[BadSidecar]:
    for path, reason in context.schema.sidecars.unreadable.items():
        yield BadSidecar(path, reason)


@detector
def disagreeing_sidecars(context: CheckContext) -> Iterator[SidecarsDisagree]:
    schema = context.schema
    boxes = [found.boxes for found in schema.annotations.values() if found.boxes]
    classes = [key for key in schema.sample.columns if is_label(key, schema.reading(key))]
    classes += [key for each in boxes if (key := each.label or each.text)]
    # With no class to name, or with names from `vocab`, nothing rests on these files.
    if classes and not any(
        schema.reading(key).names in schema.vocabularies.values() for key in classes
    ):
        yield from map(SidecarsDisagree, schema.sidecars.conflicts)


@detector
def absent_splits(context: CheckContext) -> Iterator[AbsentSplits]:
    listing, listed = context.listing, context.schema.sidecars.splits
    folders = tuple(place.rstrip("/") + os.sep for place in listing.locations)
    is_folder = context.schema.sidecars.info_path.startswith(folders)
    absent = [name for name in listed if name not in context.splits.files]
    if absent and is_folder and context.records is listing.records:
        yield AbsentSplits(absent)
