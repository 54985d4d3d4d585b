"""COCO JSON: the boxes, classes and instance masks of a detection dataset, and its pictures."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._faults.box_lists import is_far_outside, is_padding
from ..._faults.catalogue.annotations import BoxFlaw
from ..._faults.detectors.boxes import box_flaws
from ..._protos.parsed import Key, Parsed, StoredKind
from ..._records.records import RecordSet, pack
from ..._records.splits import Splits
from ..._schema.conventions.objects import object_prefix
from ..._schema.feature_type import Format, Kind
from ..._schema.kinds import KINDS
from ..._schema.regions import box_corners, stored
from ..._schema.sample import words
from ..._schema.schema import Schema
from ..._stats.audit import box_sources
from ..._stats.statistics import Statistics
from ..._storage.staging import Disk, Staging
from ..payloads import require_intact
from .pictures import has_picture_files, picture_files

Json = dict[str, Any]
_UNSAFE = re.compile(r"[^A-Za-z0-9_.-]+")
_PICTURE_ENDING = re.compile(r"\.(jpe?g|png|gif|bmp|webp|tiff?)$", re.IGNORECASE)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_LONGEST_STEM = 150
_CHUNK_BYTES = 1 << 20


class CocoExport:
    """Image ids are record numbers. `splits` is given if there are two or more."""

    def __init__(self, records: RecordSet, schema: Schema, splits: Splits | None) -> None:
        self._records, self._schema, self._splits = records, schema, splits
        sources = [
            (picture, boxes)
            for picture, boxes in box_sources(schema)
            if has_picture_files(schema, picture) and not picture.is_list
            if not boxes.corners[0].is_list
        ]
        if not sources:
            raise TFRecordError(
                "COCO JSON needs one picture and its boxes in each record, and these have none. "
                "For a table of any features, end the name with .parquet."
            )
        self._picture, self._boxes = sources[0]
        self._group = object_prefix(self._boxes.corners[0].name)
        masks = schema.annotations[self._picture].masks
        self._mask = next((key for key in masks if self._is_of_objects(key)), None)
        keys = schema.sample.columns
        crowds = (key for key in keys if words(key.name)[-1:] in (("crowd",), ("iscrowd",)))
        self._crowd = next(filter(self._is_of_objects, crowds), None)
        self._name = next(
            (
                column.key
                for column in schema.sample.nearest(self._picture.name, "filename", "file", "path")
                if column.stored == StoredKind.BYTES and not self._is_of_objects(column.key)
            ),
            None,
        )
        label = self._boxes.label
        names = schema.reading(label).names if label else schema.sidecars.label_map
        self._vocabulary = names
        self._categories = dict(names.known) if names else {}
        self._ids = {name: number for number, name in self._categories.items()}
        self._texts: defaultdict[int, Counter[bytes]] = defaultdict(Counter)
        """For each class id that no vocabulary names, the names that its boxes give it."""
        self._taken: set[str] = set()

    @property
    def must_number_classes(self) -> bool:
        """Whether the boxes have names and no ids."""
        return bool(self._boxes.text and not self._boxes.label)

    def number_classes(self, statistics: Statistics) -> None:
        """In alphabetical order. Give the whole dataset's statistics, so that its splits agree."""
        feature = statistics.features.get(self._boxes.text) if self._boxes.text else None
        for text in sorted(feature.texts.counts) if feature else ():
            self._id_of(text.decode(errors="backslashreplace"))

    def chunks(
        self, staging: Staging, path: str, overwrite: bool, advance: Callable[[int], None]
    ) -> Iterator[bytes]:
        """The bytes of the JSON file. Meanwhile it stages the pictures in a folder beside it."""
        parent, name = os.path.split(path)
        folder, count = f"{os.path.splitext(name)[0]}_images", 0
        for earlier in _exported_pictures(staging.disk, path, folder):
            staging.remove(staging.disk.join(parent, earlier))
        yield b'{"info": {}, "licenses": [],\n"images": ['
        with open(staging.scratch_path(path), "xb+") as waiting:
            for number, split, record in self._each_record():
                try:
                    data, image = self._image(record, number, folder)
                    found = list(self._annotations(record, image))
                except TFRecordError as error:
                    raise TFRecordError(
                        f"Record {number} cannot be exported: {error}. Use `ds.drop({number})`, or "
                        "see whether `ds.repair` mends it."
                    ) from None
                staging.require_free(
                    file := staging.disk.join(parent, image["file_name"]), overwrite
                )
                staging.write(file, [data])
                image |= {"split": split} if split else {}
                yield _item(image, is_first=not number)
                for annotation in found:
                    count += 1  # From 1, since COCOeval takes 0 for "no match".
                    waiting.write(_item({"id": count} | annotation, is_first=count == 1))
                advance(1)
            yield b'],\n"annotations": ['
            waiting.seek(0)
            yield from iter(partial(waiting.read, _CHUNK_BYTES), b"")
        yield b'],\n"categories": %b}\n' % json.dumps(self._named_categories()).encode()

    def _each_record(self) -> Iterator[tuple[int, str | None, Parsed]]:
        first = 0
        for at, block in self._records.blocks():
            require_intact(block, first)
            addresses = pack(at.part, at.ordinal + np.arange(len(block)))
            splits = self._splits.names(addresses) if self._splits else [None] * len(block)
            for number, (split, each) in enumerate(zip(splits, block, strict=True), first):
                yield number, split, self._schema.parse(each)
            first += len(block)

    def _image(self, record: Parsed, number: int, folder: str) -> tuple[bytes, Json]:
        has_it = self._picture in record
        files = picture_files(self._schema.value(self._picture, record)) if has_it else []
        header = KINDS[Kind.IMAGE].recognise(files[0]) if len(files) == 1 else None
        if not header or not header.shape:
            raise TFRecordError(f"{self._picture.name!r} does not hold one picture")
        given = [text for text in stored(record, self._name, 0) if isinstance(text, bytes)]
        name = self._file_name(given[0] if given else b"", number, header.format)
        height, width = header.shape[-3:-1]
        image = {"id": number, "file_name": f"{folder}/{name}", "width": width, "height": height}
        return files[0], image

    def _file_name(self, given: bytes, number: int, format: str) -> str:
        """The record's own, made safe on any system, and unlike every earlier one in any case."""
        last = re.split(r"[/\\]", given.decode(errors="replace"))[-1]
        stem = _UNSAFE.sub("_", _PICTURE_ENDING.sub("", last))[:_LONGEST_STEM].strip("._-")
        if not stem or _WINDOWS_DEVICE.match(stem):
            stem = f"{number:06}"
        while stem.lower() in self._taken:
            stem = f"{stem}_{number}"
        self._taken.add(stem.lower())
        return f"{stem}.{'jpg' if format == Format.JPEG else format}"

    def _annotations(self, record: Parsed, image: Json) -> Iterator[Json]:
        boxes, corners = self._boxes, box_corners(self._boxes, record)
        lengths = {len(stored(record, key, 0)) * len(boxes.corners) / 4 for key in boxes.corners}
        classes = stored(record, boxes.label or boxes.text, 0).tolist()
        if lengths != {len(corners)} or (
            (boxes.label or boxes.text) and len(classes) != len(corners)
        ):
            raise TFRecordError("its lists of corners and classes differ in length")
        texts, crowds = (stored(record, key, 0).tolist() for key in (boxes.text, self._crowd))
        masks = (
            self._schema.value(self._mask, record) if self._mask and self._mask in record else None
        )
        extent = np.array([image["width"], image["height"]] * 2)
        flaws = _flaws_of(corners, extent, boxes.in_pixels)
        pixels = (corners if boxes.in_pixels else corners * extent).tolist()
        for at in np.flatnonzero(~is_padding(corners)).tolist():
            if reason := next((reason for reason, has_it in flaws.items() if has_it[at]), None):
                raise TFRecordError(f"box {at} {reason}")
            left, top, right, bottom = pixels[at]
            box = [round(number, 3) for number in (left, top, right - left, bottom - top)]
            text = texts[at] if len(texts) == len(corners) else None
            annotation = {
                "image_id": image["id"],
                "category_id": self._category(classes[at] if classes else b"object", text),
                "bbox": box,
                "area": round(box[2] * box[3], 3),
                "iscrowd": int(len(crowds) == len(corners) and crowds[at] == 1),
            }
            if masks and len(masks.items) == len(corners):
                drawn = np.atleast_3d(masks.item(at))
                mask = (drawn[..., : 3 if drawn.shape[-1] > 2 else 1] > 0).any(axis=-1)
                if mask.shape != (image["height"], image["width"]):
                    raise TFRecordError(f"mask {at} is of another size than its picture")
                annotation |= {"segmentation": _run_lengths(mask), "area": int(mask.sum())}
            yield annotation

    def _category(self, label: float | bytes, text: object) -> int:
        if isinstance(label, bytes):
            return self._id_of(label.decode(errors="backslashreplace"))
        if (number := int(label)) not in self._categories:
            if listed := self._vocabulary and self._vocabulary.name(number):
                self._categories[number] = listed
            else:
                self._texts[number].update([text] if isinstance(text, bytes) and text else [])
        return number

    def _named_categories(self) -> list[Json]:
        """One wrong record must not rename a class, so the commonest name counts."""
        names = dict(self._categories)
        for number, texts in self._texts.items():
            text = max(texts, key=texts.__getitem__, default=b"%d" % number)
            names[number] = text.decode(errors="backslashreplace")
        return [{"id": number, "name": name} for number, name in sorted(names.items())]

    def _id_of(self, name: str) -> int:
        if name not in self._ids:
            self._ids[name] = number = max([*self._categories, *self._texts], default=0) + 1
            self._categories[number] = name
        return self._ids[name]

    def _is_of_objects(self, key: Key) -> bool:
        return bool(self._group) and object_prefix(key.name) == self._group


def _flaws_of(corners: Array, extent: Array, in_pixels: bool) -> dict[str, Array]:
    """Each reason for which a box has no sure place on its picture, and the rows that it fits."""
    is_finite = np.asarray(np.isfinite(corners).all(axis=1))
    corners = np.where(is_finite[:, None], corners, 0)
    found = box_flaws(corners, np.tile(extent[:2], (len(corners), 1)), in_pixels)
    flaws = {"is inverted, or has a corner that is no number": ~is_finite | found[BoxFlaw.INVERTED]}
    if not in_pixels:
        return flaws | {"is in pixels, unlike the rest": found[BoxFlaw.IN_PIXELS]}
    is_fraction = np.asarray((corners <= 1).all(axis=1) & (corners % 1).any(axis=1))
    return flaws | {
        "is in fractions, unlike the rest": is_fraction,
        "reaches past twice its picture's size": is_far_outside(corners, extent),
    }


def _exported_pictures(disk: Disk, path: str, folder: str) -> list[str]:
    """Those that an earlier export to this path put in the folder."""
    start = json.dumps({"file_name": f"{folder}/"})[1:-2]
    pattern = re.escape(start.encode()) + rb'(\w[\w.-]*)"'
    names = re.findall(pattern, disk.read(path)) if disk.is_file(path) else []
    return [f"{folder}/{name.decode()}" for name in names]


def _item(item: Json, is_first: bool) -> bytes:
    return (b"\n" if is_first else b",\n") + json.dumps(item, allow_nan=False).encode()


def _run_lengths(mask: Array) -> Json:
    """COCO's uncompressed form: runs down the columns, beginning with one of background."""
    flat = mask.ravel("F")
    edges = np.flatnonzero(np.diff(flat, prepend=False))
    return {"size": list(mask.shape), "counts": np.diff([0, *edges, flat.size]).tolist()}
