"""The quickest path, for a clean table: every record has the same short entries in one order.

Such an entry is `0a L 0a K key 12 F kind A 0a P values`, and all that precedes its values follows
from L. So one comparison of bytes checks a column, and no keys need to be grouped or sorted.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array, is_constant
from .batch import BYTES, FLOAT, INT, KINDLESS, RaggedColumn, no_values
from .parsed import Key
from .spans import Spans, packed_floats, windows
from .varints import packed_varints

_FEWEST_RECORDS = 200
_LONGEST_ENTRY = 127


class _Entries(NamedTuple):
    """One column's entries."""

    places: Array
    ends: Array
    sizes: Array
    """Each one's L, as uint8."""
    size: int
    """The L of them all, or 0 if they differ."""


def uniform_columns(maps: Spans, names: frozenset[str] | None) -> dict[Key, RaggedColumn] | None:
    """The columns of these Features messages, or None if they are not all alike."""
    if len(maps) < _FEWEST_RECORDS:
        return None
    try:
        return _columns(maps, names)
    except IndexError:  # An entry would reach past the end of the buffer.
        return None


def _columns(maps: Spans, names: frozenset[str] | None) -> dict[Key, RaggedColumn] | None:
    data, places = maps.data, maps.starts
    rows, ones = np.arange(len(maps)), np.ones(len(maps), np.int64)
    seen: set[str] = set()
    columns: dict[Key, RaggedColumn] = {}
    while places[0] < maps.ends[0]:
        head = data[places[0] : places[0] + 130]
        key = head[4 : 4 + head[3]]
        name, kind = key.decode(errors="replace"), int.from_bytes(head[len(key) + 6 :][:1]) >> 3
        if name in seen or not name.isprintable() or "\ufffd" in name or not BYTES <= kind <= INT:
            return None
        seen.add(name)
        is_wanted = names is None or name in names
        entries = _entries(data, places)
        heads = _heads(data, entries, _prefixes(key, kind if is_wanted else KINDLESS))
        if heads is None:
            return None
        if is_wanted:
            values = Spans(data, places + (len(key) + 10), entries.ends, heads)
            if (column := _column(values, entries, kind, rows, ones)) is None:
                return None
            columns[Key(name)] = column
        places = entries.ends
    # Places only grow, so no entry has reached past the end of its record.
    return columns if (places == maps.ends).all() else None


def _entries(data: bytes, places: Array) -> _Entries:
    # This also waits for many cache lines at once, where a gather would wait for each in turn.
    sizes = np.frombuffer(data, np.uint8)[1:].take(places)
    if is_constant(sizes):
        return _Entries(places, places + (2 + (size := int(sizes[0]))), sizes, size)
    ends = places + sizes
    ends += 2
    return _Entries(places, ends, sizes, 0)


@lru_cache(1 << 10)
def _prefixes(key: bytes, kind: int) -> Array:
    """For each L, the bytes before the values; with no kind, those up to the end of the key.

    Eight zeros follow them. Where L is impossible, they state another L, and so match nothing.
    """
    sizes = np.arange(256)
    lengths = sizes - (len(key) + 8)
    parts: list[Any] = [10, sizes, 10, len(key), *key]
    if kind != KINDLESS:
        parts += [0x12, lengths + 4, kind << 3 | 2, lengths + 2, 10, lengths]
    table = np.zeros((256, len(parts) + 8), np.uint8)
    for at, part in enumerate(parts):
        table[:, at] = part & 255
    shortest = len(key) + (3 if kind == KINDLESS else 8)
    table[(sizes < shortest) | (sizes > _LONGEST_ENTRY), 1] ^= 1
    return table.view(f"V{len(parts) + 8}").ravel()


def _heads(data: bytes, entries: _Entries, prefixes: Array) -> Array | None:
    """The uint64 after each entry's prefix, or None if an entry starts otherwise."""
    size = prefixes.itemsize
    # As in `_entries`: many windows reach into a further cache line.
    np.frombuffer(data, np.uint8).take(entries.places + (size - 1), mode="clip")
    found = windows(data, entries.places, size)
    after = np.ndarray(len(found), "<u8", found, size - 8, (size,))
    heads = after.copy()
    after[:] = 0
    if entries.size:
        wanted = prefixes[entries.size].tobytes() * len(found)
    else:
        wanted = prefixes.take(entries.sizes).tobytes()
    return heads if wanted.startswith(found.view(np.uint8).data) else None


def _column(
    values: Spans, entries: _Entries, kind: int, rows: Array, ones: Array
) -> RaggedColumn | None:
    """`rows` and `ones` are shared by all the columns."""
    length = int(values.ends[0] - values.starts[0]) if entries.size else None
    (strings, floats, ints), counts = no_values(values.data), ones
    if kind == BYTES:
        strings = values
    elif kind == FLOAT and length == 4:
        floats = values.heads.astype(np.uint32).view(np.float32)
    elif kind == FLOAT:
        if (values.lengths & 3).any():
            return None
        counts, floats = packed_floats(values)
    elif length == 1:
        if (ints := values.heads.astype(np.uint8)).max() > 127:
            return None
    elif np.frombuffer(values.data, np.uint8).take(values.ends - 1).max() > 127:
        return None
    else:
        counts, ints = packed_varints(values)
    nbytes = (entries.size * len(rows) or int(entries.sizes.sum())) + 2 * len(rows)
    kinds = np.full(len(rows), kind, np.uint8)
    return RaggedColumn(rows, None, kinds, counts, strings, floats, ints, nbytes)
