"""Faults of the set of files: those that are empty, missing or foreign, and their compression."""

from ..._base.phrases import agreeing, are, counted, printable, sentences, some_of, when
from ..._codegen.tf_input import COMPRESSION_TYPES
from ..._records.damage import Content
from ..._records.formats import UNCOMPRESSED
from ..._storage.source import file_name
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import ERROR, NOTE, WARNING, Fault

_TO_GZIP = 'tfrwidget.write("data.tfrecord.gz", ds)'
"""TensorFlow's name for each codec that it reads."""
_AT_ZERO = '"corrupted record at 0"'


class FilesFault(Fault):
    """A fault that several files may share."""

    paths: list[str]

    @property
    def these_are(self) -> str:
        """Such as "a and b are"."""
        names = [printable(file_name(path)) for path in self.paths]
        return f"{some_of(names)} {agreeing(len(names), 'are')}"


class EmptyFiles(FilesFault):
    """Files with no records."""

    are_all: bool

    def finding(self) -> Finding:
        return self.worded(
            Code.EMPTY_FILE,
            ERROR if self.are_all else WARNING,
            f"{self.these_are} empty: no records",
            sentences(
                "A writer keeps records in memory until it is closed, so it was probably never "
                "closed, or was given nothing to write.",
                'TensorFlow yields nothing, or raises "End of sequence".'
                if self.are_all
                else "Beam and Spark also leave empty parts. TensorFlow skips them in silence.",
            ),
            "Write in `with tf.io.TFRecordWriter(path) as writer:`, or call writer.close().",
            file=self.paths[0],
            offset=0,
        )


class StrayFiles(FilesFault):
    """Files of another kind among the records. `refusal` says what the first is."""

    refusal: str

    def finding(self) -> Finding:
        return self.worded(
            Code.STRAY_FILE,
            WARNING,
            f"{self.these_are} left out",
            f"{self.refusal} If a pattern gives it to TensorFlow, that stops with {_AT_ZERO}.",
            "Narrow the pattern, or move the file away from the records.",
            file=self.paths[0],
        )


class UnfetchedFiles(FilesFault):
    """Files that are named as shards, and hold what a failed download leaves."""

    content: Content

    def finding(self) -> Finding:
        what, advice = {
            Content.ZEROS: ("all zeros", "Fetch it again, and let the transfer finish."),
            Content.LFS_POINTER: ("only a Git LFS pointer", "Fetch it with `git lfs pull`."),
            Content.WEB_PAGE: ("a web page", "Fetch it again, from the link to the raw file."),
        }.get(self.content, ("no record file", "Fetch it again from its origin."))
        return self.worded(
            Code.UNFETCHED_FILE,
            ERROR,
            f"{self.these_are} {what}, in place of a shard",
            "Its records are missing from the dataset, as after a download that failed or never "
            f"began. TensorFlow stops with {_AT_ZERO}.",
            advice,
            file=self.paths[0],
        )


class DanglingLinks(FilesFault):
    """Links among the data that lead nowhere, the first to `target`."""

    target: str

    def finding(self) -> Finding:
        return self.worded(
            Code.DANGLING_LINK,
            ERROR,
            f"{self.these_are} linked to nothing",
            f"{self.target!r} does not exist, so its records are missing from the dataset. A "
            "cache that was cleared, or a disk that is not mounted, does this.",
            "Fetch the file that the link leads to, or mend the link.",
            file=self.paths[0],
        )


class AbsentShards(Fault):
    """Numbers that the names of a set of `total` shards promise, with no file."""

    pattern: str
    total: int
    numbers: tuple[int, ...]
    were_asked_for: bool
    """Whether the user named the whole set, as in `name@4`."""

    def finding(self) -> Finding:
        missing, found = len(self.numbers), self.total - len(self.numbers)
        return self.worded(
            Code.MISSING_SHARDS,
            ERROR if self.were_asked_for else WARNING if found > 1 else NOTE,
            f"{file_name(self.pattern)}: {missing:,} of {counted(self.total, 'shard')} "
            f"{agreeing(missing, 'are')} missing",
            f"Not among the files opened: {some_of([f'{n:05d}' for n in self.numbers], 6)}. "
            "A pattern gives TensorFlow what there is, so it trains on less without a word.",
            "Fetch the missing shards, or run the job that writes them again.",
            bars=(
                Bar("the names say", self.total, counted(self.total, "shard"), Tone.ASKED),
                Bar("found", found, counted(found, "shard"), Tone.ODD),
            ),
        )


class MixedCompression(Fault):
    """Files that are not all compressed alike."""

    paths: dict[str, list[str]]
    """By codec, the commonest first."""

    def finding(self) -> Finding:
        (usual, normal), *others = self.paths.items()
        codec, (odd, *_) = others[0]
        return self.worded(
            Code.MIXED_COMPRESSION,
            WARNING,
            f"{are(sum(len(paths) for _, paths in others), 'file')} not compressed like the rest",
            f"{file_name(odd)} has compression {codec}, and {file_name(normal[0])} {usual}. "
            "TFRecordDataset takes one compression_type, and stops with a DataLossError at a file "
            "of another.",
            "Write them all alike, or read each kind with a TFRecordDataset of its own.",
            file=odd,
        )


class Compression(FilesFault):
    """Files with a codec that a reader would not expect."""

    codec: str
    was_misread: bool = False
    """Whether an error shows that the reader was given another."""
    by_package: bool = False
    """Whether that reader is the tfrecord package, and not TensorFlow."""

    def finding(self) -> Finding:
        name, path = file_name(self.paths[0]), self.paths[0]
        if self.by_package:
            return self._for_package()
        if (named := COMPRESSION_TYPES.get(self.codec)) is None:
            return self.worded(
                Code.FOREIGN_COMPRESSION,
                WARNING,
                f"{name} is compressed with {self.codec}, which TensorFlow cannot read",
                f"Beam and Hadoop can. TFRecordDataset stops with {_AT_ZERO}.",
                "Unpack the files, or write them again with gzip:",
                file=path,
                snippet=_TO_GZIP,
            )
        state = f"compressed with {self.codec}" if named else "not compressed"
        remark = "and is read otherwise" if self.was_misread else "though its name does not say so"
        return self.worded(
            Code.WRONG_COMPRESSION if self.was_misread else Code.UNNAMED_COMPRESSION,
            ERROR if self.was_misread else NOTE,
            f"{name} is {state}, {remark}",
            "TensorFlow never looks at a file's name or content, and takes a compression_type "
            "that it does not know, such as lower-case 'gzip', for none. With the wrong one, it "
            "stops with a DataLossError.",
            "Name the compression_type:" if named else "Leave compression_type out:",
            file=path,
            snippet=f"tf.data.TFRecordDataset(files{when(named, f', compression_type={named!r}')})",
        )

    def _for_package(self) -> Finding:
        is_plain = self.codec == UNCOMPRESSED
        state = "not compressed" if is_plain else f"compressed with {self.codec}"
        advice, snippet = "Write the files again with gzip:", _TO_GZIP
        if is_plain or self.codec == "gzip":
            option = when(not is_plain, ', compression_type="gzip"')
            advice = "Leave compression_type out:" if is_plain else "Name the compression_type:"
            snippet = f"TFRecordDataset(path, None, description{option})"
        return self.worded(
            Code.WRONG_COMPRESSION,
            ERROR,
            f"{file_name(self.paths[0])} is {state}, and is read otherwise",
            "The tfrecord package reads plain and gzip files, and must be told which.",
            advice,
            file=self.paths[0],
            snippet=snippet,
        )
