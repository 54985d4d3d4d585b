"""Faults of the files that describe the records: TFDS metadata, label maps and vocabularies."""

import os

from ..._base.phrases import printable, quoted, some_of
from ..._schema.sidecars import Conflict
from ..._storage.source import file_name
from ..finding import Finding
from .codes import Code
from .fault import NOTE, WARNING, Fault


class BadSidecar(Fault):
    """A sidecar that cannot be parsed."""

    path: str
    reason: str

    def finding(self) -> Finding:
        return self.worded(
            Code.BAD_SIDECAR,
            WARNING,
            f"{file_name(self.path)} cannot be read, and is left out",
            printable(self.reason[:300]),
            "Mend the file, or copy it again.",
            file=self.path,
        )


class SidecarsDisagree(Fault):
    """Two label maps, or two TFDS label files, that number the classes differently."""

    conflict: Conflict

    def finding(self) -> Finding:
        paths, classes = self.conflict
        first, second = map(file_name, paths)
        if first == second:
            first, second = (f"{file_name(os.path.dirname(path))}/{first}" for path in paths)
        said = [f"id {number} is {quoted(name)}" for number, name in classes]
        return self.worded(
            Code.LABEL_MAP,
            WARNING,
            f"{first} and {second} disagree, so neither names the classes",
            f"In the first, {said[0]}; in the second, {said[1]}. Records that were written with "
            "different ids cannot be trained on together.",
            "Open only the files that share one of them, or give the right one as `vocab`.",
            file=paths[1],
        )


class AbsentSplits(Fault):
    """Splits that dataset_info.json lists, with no file in the folder."""

    names: list[str]

    def finding(self) -> Finding:
        return self.worded(
            Code.ABSENT_SPLIT,
            NOTE,
            f"dataset_info.json lists {some_of(self.names)}, with no file here",
            "TFDS fails when it is asked for such a split.",
            "Copy its shards too, if you need them.",
        )
