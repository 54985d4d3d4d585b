"""Detects encoded pictures that do not decode, are copies, or differ in format, mode or size."""

from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np

from ..._base.arrays import Array
from ..._base.job import Job
from ..._protos.batch import BYTES, Batch, RaggedColumn
from ..._protos.parsed import Key, StoredKind
from ..._schema.feature_type import Format, Kind, Role
from ..._schema.kinds import KINDS, Header
from ..._schema.sample import parent, words
from ..._schema.schema import Schema
from ..._stats.fingerprints import bytes_hashes
from ..catalogue.fault import Fault
from ..catalogue.pictures import BrokenPictures, OddFormat, OddMode, PictureMode, WrongFormat
from ..catalogue.sizes import RareShape
from ..context import CheckContext, FeatureContext
from ..picture_decoding import Failed, Outcome, Thumbnail, outcomes, structural_failure
from ..probe import Observation, Probe, items_of
from ..registry import column_probes
from ..similar_pictures import CopySearch, Thumbnails
from .arrays import outliers
from .duplicates import repeats
from .sizes import are_exceptions

_STATED_FORMATS = {b"jpg": Format.JPEG, b"tif": Format.TIFF} | {
    format.encode(): format
    for format in (Format.JPEG, Format.PNG, Format.GIF, Format.BMP, Format.WEBP, Format.TIFF)
}


@column_probes
def decoding_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    if schema.reading(key).kind == Kind.IMAGE:
        yield PictureDecoding(key, seeks_copies=schema.reading(key).role == Role.PICTURE)


class PictureDecoding(Probe):
    """Decodes every picture. Its quick twin looks only at their structure."""

    def __init__(self, key: Key, decodes: bool = True, seeks_copies: bool = False) -> None:
        super().__init__(key)
        self.decodes = decodes
        self.thumbnails = Thumbnails() if seeks_copies and not key.is_list else None
        self.search: CopySearch | None = None

    def quick(self) -> Probe:
        return PictureDecoding(self.key, decodes=False)

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        addresses = batch.addresses[lists.value_rows(BYTES)]
        results: list[Outcome] = []
        for step in outcomes(lists.strings) if self.decodes else ():
            results += step
            yield
        self.note("seen", addresses)
        self.note_each(
            ("failed", (failed.flaw, failed.format), int(addresses[at]), failed.example)
            for at, failed in enumerate(results or map(structural_failure, lists.strings))
            if isinstance(failed, Failed)
        )
        if self.thumbnails is not None and results:
            # Several pictures in a record are frames or views, which are meant to look alike.
            is_sole = np.bincount(rows := lists.value_rows(BYTES))[rows] == 1
            kept = {
                at: r for at, r in enumerate(results) if isinstance(r, Thumbnail) and is_sole[at]
            }
            places: Array = np.array(list(kept), np.int64)
            self.thumbnails.add(
                addresses[places],
                bytes_hashes(lists.strings[places]),
                [each.encoding for each in kept.values()],
                b"".join(each.pixels for each in kept.values()),
            )

    def merge(self, other: Self) -> None:
        super().merge(other)
        if self.thumbnails is not None and other.thumbnails is not None:
            self.thumbnails.merge(other.thumbnails)

    def closer_look(self, context: CheckContext) -> Job | None:
        if self.thumbnails is not None:
            self.search = CopySearch(self.thumbnails, partial(_picture_at, context, self.key))
        return self.search

    @property
    def seen(self) -> int:
        return group.count if (group := self.found("seen")) else 0

    @property
    def unjudged(self) -> dict[str, int]:
        """By format, the pictures that are too large to decode, or that no decoder here knows."""
        return {name: g.count for (flaw, name), g in self.forms("failed").items() if not flaw}

    def faults(self, context: CheckContext) -> Iterator[Fault]:
        for (flaw, format), group in self.forms("failed").items():
            is_absence = not group.example and context.feature_type(self.key).optional
            if flaw and not is_absence:
                found = flaw, format, group.count, self.seen, group.example
                yield BrokenPictures(self.key, *found, addresses=group.addresses)
        if self.search and self.search.done:
            yield from repeats(context, self.search.copies(), self.key, are_reencoded=True)


def _picture_at(context: FeatureContext, key: Key, address: int) -> bytes:
    value = context.value(key, address)
    return value.items[0] if value and value.items else b""


@column_probes
def header_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    if schema.reading(key).kind == Kind.IMAGE:
        yield PictureHeaders(key, *_format_column(schema, key))


def _format_column(schema: Schema, key: Key) -> list[Key]:
    """`image/format` for `image/encoded`, or `mask_format` for `mask`, if there is one."""
    pictures = [k for k in schema.sample.columns if schema.reading(k).kind == Kind.IMAGE]
    beside = [k for k in pictures if parent(k.name) == parent(key.name)]
    own = set(words(key.name)) - set(words(parent(key.name)))
    for column in schema.sample.nearest(key.name, "format"):
        is_mine = bool(own & column.words) or beside == [key] or "encoded" in own
        is_plain = column.words - set(words(key.name)) <= {"format", "image", "img"}
        is_beside = parent(column.key.name) == parent(key.name)
        if is_mine and is_plain and is_beside and column.stored == StoredKind.BYTES:
            return [column.key]
    return []


class PictureHeaders(Probe):
    """Groups pictures by format, mode and size. A second key's feature states the format."""

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        stated = self._stated_formats(batch)
        traits: dict[Header, list[tuple[str, object]]] = {}
        found: list[Observation] = []
        for number, (data, at, address) in enumerate(items_of(lists, batch)):
            if header := KINDS[Kind.IMAGE].recognise(data):
                if header not in traits:
                    traits[header] = [("format", header.format)]
                    if header.shape:
                        traits[header] += [("mode", PictureMode.of(header))]
                        traits[header] += [("size", header.shape[-3:-1])]
                found += [(topic, form, address, None) for topic, form in traits[header]]
                if header.shape and stated.get(at) not in (None, header.format):
                    found.append(("stated", (stated[at], header.format), address, None))
            if not number % 256:
                yield
        self.note_each(found)

    def _stated_formats(self, batch: Batch) -> dict[int, Format | None]:
        if len(self.keys) < 2 or (lists := batch.columns.get(self.keys[1])) is None:
            return {}
        return {
            at: _STATED_FORMATS.get(text[:16].strip().lower().removeprefix(b"image/").lstrip(b"."))
            for text, at, _ in items_of(lists, batch)
        }

    def faults(self, context: CheckContext) -> Iterator[Fault]:
        key, modes, formats, sizes = self.key, *map(self.forms, ("mode", "format", "size"))
        for (stated, format), group in self.forms("stated").items():
            yield WrongFormat(
                key, self.keys[1], stated, format, group.count, addresses=group.addresses
            )
        usual_format, total = next(iter(formats), ""), sum(g.count for g in formats.values())
        for format, group in formats.items():
            if format != usual_format or format == Format.TIFF:
                found = format, group.count, total, usual_format, context.picture_line(key, 3)
                normal = None if format == usual_format else formats[usual_format].first
                yield OddFormat(key, *found, addresses=group.addresses, usual_address=normal)
        usual = next((mode for mode in modes if not mode.is_cmyk), PictureMode())
        count, normal = (modes[usual].count, modes[usual].first) if usual in modes else (0, None)
        for mode, group in modes.items():
            if mode != usual:
                line = context.picture_line(key, 3 if mode.is_cmyk else usual.channels)
                odd = mode, group.count, usual, count, line
                yield OddMode(key, *odd, addresses=group.addresses, usual_address=normal)
        if are_exceptions(group.count for group in sizes.values()):
            line = context.picture_line(key, usual.channels, next(iter(sizes)))
            yield RareShape(key, are_pictures=True, snippet=line, **outliers(sizes))
