"""A short expression for exactly these files, in this order."""

import glob
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import groupby, takewhile

from .._records.listing import Listing
from .script import bracketed, literal

_LISTED = 3
_PIECE = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_NUMBER = re.compile(r"([0-9]{1,9})")


def files_assignment(paths: Sequence[str], listing: Listing, globbing: str) -> list[str]:
    """`globbing` is the expression that expands a pattern, with {} for that."""
    if len(paths) == 1:
        return [f"files = {literal(paths[0])}"]
    if len(paths) > _LISTED:
        if pattern := _pattern(paths, listing):
            return [f"files = {globbing.format(literal(pattern))}"]
        runs = [list(run) for _, run in groupby(paths, lambda path: _NUMBER.sub("0", path))]
        if len(runs) == 1 and (numbered := _numbered(paths)):
            return bracketed("files = [", [numbered], "]", commas=False)
        return bracketed("files = [", [item for run in runs for item in _items(run)], "]")
    return bracketed("files = [", list(map(literal, paths)), "]")


def _items(paths: Sequence[str]) -> list[str]:
    numbered = _numbered(paths) if len(paths) > _LISTED else None
    return [f"*({numbered})"] if numbered else list(map(literal, paths))


def _numbered(paths: Sequence[str]) -> str | None:
    """A comprehension, for names that differ in one number which counts up."""
    columns = list(zip(*map(_NUMBER.split, paths), strict=True))
    varying = [at for at, column in enumerate(columns) if len(set(column)) > 1]
    if len(varying) != 1 or not varying[0] % 2:
        return None
    at, pieces = varying[0], _NUMBER.split(paths[0])
    first, width = int(pieces[at]), len(pieces[at])
    if list(columns[at]) != [f"{first + n:0{width}}" for n in range(len(paths))]:
        return None
    before, after = (
        "".join(part).replace("{", "{{").replace("}", "}}")
        for part in (pieces[:at], pieces[at + 1 :])
    )
    bounds = f"{first}, {first + len(paths)}".removeprefix("0, ")
    return f"f{literal(f'{before}{{n:0{width}}}{after}')} for n in range({bounds})"


def _shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    columns = zip(*lists, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def _pattern(paths: Sequence[str], listing: Listing) -> str | None:
    """One that matches no other file."""
    # By piece, so that a number is never half in the pattern.
    before = "".join(_shared_start([_PIECE.findall(path) for path in paths]))
    rests = [_PIECE.findall(path[len(before) :])[::-1] for path in paths]
    after = "".join(reversed(_shared_start(rests)))
    depth = paths[0].count("/") - (before + after).count("/")
    pattern = before + "/".join("*" * (depth + 1)) + after
    if re.search(r"[][*?\\]", (before + after).replace(os.sep, "/")):
        return None
    if "://" not in pattern:
        matches = glob.glob(pattern, include_hidden=True)
    elif [os.path.dirname(pattern)] == [place.rstrip("/") for place in listing.locations] or (
        len(listing.locations) == 1 and fnmatchcase(pattern, listing.locations[0])
    ):
        # Listing a bucket again would be slow, and what was opened covers all that can match.
        shards = [*listing.records.shards, *listing.strays]
        sources = [*(shard.source for shard in shards), *listing.sidecars]
        matches = [source.path for source in sources if fnmatchcase(source.path, pattern)]
        if not after:  # An open end could match index files, which are never listed.
            return None
    else:
        return None
    return pattern if sorted(matches) == list(paths) else None
