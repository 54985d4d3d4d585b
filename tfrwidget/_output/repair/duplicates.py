"""Chooses which copies of a record or a picture to drop."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._faults.catalogue.dataset import Duplicates, Repeats, SplitOverlap
from ..._protos.parsed import Parsed
from ..._schema.sample import parent, words
from ..._stats.fingerprints import Hashes, shared
from ..._stats.groups import union

_ORIGIN_WORDS = {"id", "idx", "index", "key", "filename", "name", "file", "path", "filepath", "url"}
_ORIGIN_WORDS |= {"sha", "md", "hash", "split"}
_ENCODING_WORDS = {"format", "height", "width", "shape", "size", "channels", "colorspace"}
_SUBJECT_WORDS = {"image", "img", "picture", "photo", "source", "original", "coco", "flickr"}
_SUBJECT_WORDS |= {"record", "example", "sample", "row", "tfds"}


def overlapping_side(fault: SplitOverlap, unsound: Array) -> tuple[str, Array]:
    """The split that gives its copies up, and those. An `unsound` record is no copy.

    Training data goes first and test data last, so that scores stay comparable; unless
    that would leave nothing of it.
    """
    first, second = fault.splits
    names = sorted([second, first], key=lambda name: ("train" not in name, "test" in name))
    sides = (fault.splits[name] for name in names)
    common = shared(*(side.where(~np.isin(side.addresses, unsound)) for side in sides))
    is_whole = len(common.left) == fault.sizes[names[0]]
    return (names[1], common.right) if is_whole else (names[0], common.left)


def with_same_content(
    fault: SplitOverlap, read: Callable[[int], Parsed]
) -> TaskSteps[SplitOverlap]:
    """The overlap of the records that also say the same of their picture."""
    splits = {}
    for name, side in fault.splits.items():
        splits[name] = yield from _with_content(side, fault, read)
    return replace(fault, splits=splits)


def later_records(splits: Iterable[Hashes]) -> Array:
    """All records with one hash but the first of them in each split."""
    later = []
    for copies in splits:
        order = np.argsort(copies.addresses)
        firsts = np.unique(copies.hashes[order], return_index=True)[1]
        later.append(np.delete(copies.addresses[order], firsts))
    return union(later)


def later_pictures(
    fault: Duplicates, dropped: Array, read: Callable[[int], Parsed]
) -> TaskSteps[Array]:
    """The records that say nothing new of an earlier record's picture.

    One with another label, box or caption stays, since only the user knows which is right.
    """
    splits = []
    for copies in fault.copies:
        kept = copies.where(~np.isin(copies.addresses, dropped))
        splits.append((yield from _with_content(kept, fault, read)))
    return later_records(splits)


def _with_content(
    pictures: Hashes, fault: Repeats, read: Callable[[int], Parsed]
) -> TaskSteps[Hashes]:
    """Hashes of each picture together with what its record says of it."""
    contents, found = np.empty(len(pictures), np.int64), Hashes()
    for done, at in enumerate(np.argsort(pictures.addresses).tolist()):
        contents[at] = hash(tuple(_content(read(int(pictures.addresses[at])), fault)))
        yield done / len(pictures)
    found.add(pictures.hashes ^ contents.view(np.uint64), pictures.addresses)
    return found


def _content(record: Parsed, fault: Repeats) -> Iterator[object]:
    for key in sorted(record.keys()):
        if key != fault.picture and not _describes_file(key.name, fault):
            yield key
            for values in record.steps(key):
                # As text, since Python hashes -1 and -2 alike.
                yield None if values is None else repr(values.tolist())


def _describes_file(name: str, fault: Repeats) -> bool:
    """Whether a feature says where a picture came from or how it is stored, not what it shows.

    Every word must say so: `image_id` does, and `question_id` and `tumor_size` do not.
    """
    named = {word for word in words(name) if not word.isdigit()}
    # Pictures with the same bytes have the same size and format.
    telling = _ORIGIN_WORDS | _ENCODING_WORDS if fault.are_reencoded else _ORIGIN_WORDS
    of_picture = words(parent(fault.picture.name)) if fault.picture else ()
    is_known = named <= {*telling, *_SUBJECT_WORDS, *of_picture}
    return is_known and named != {"name"} and not named.isdisjoint(telling)
