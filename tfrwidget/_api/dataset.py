"""Dataset: the records of some files, and all that can be asked about them."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from .._analysis.analysis import Analysis
from .._analysis.reshaping import SplitPlan, in_split, shuffled, without
from .._base.errors import SourceChangedError
from .._base.job import Task, finish
from .._base.phrases import counted
from .._records.records import RecordSet
from .._records.selection import SelectedRecords
from .._render.static import table_html
from .._storage.places import Location
from .profile import Profile
from .record import Record
from .report import Report, make_report

if TYPE_CHECKING:
    from .comparison import Comparison
    from .repairs import Repairs
    from .trace import Trace

T = TypeVar("T")
_ITERATION_BYTES = 1 << 20


class Dataset:
    """The records of one or more files, numbered across them and read on demand.

    >>> with tfrwidget.open("train-*.tfrecord") as ds:
    ...     len(ds), ds[7].decode("label"), ds[10:20]

    Slices and arrays of numbers give lazy Datasets, numbered from 0. A Dataset can be pickled, and
    used from several threads. Once one of its files has changed, every call raises TFRecordError:
    open it again.

    Attributes
    ----------
    files : list of str
        The record files, in the order in which they are read.
    splits : dict
        Split name to Dataset.
    repairs : Repairs or None
        What `repair` did, if it made this Dataset.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._schema = analysis.schema
        self._records = analysis.records
        self.repairs: Repairs | None = None

    @property
    def files(self) -> list[str]:
        """The record files, in the order in which they are read."""
        return [shard.source.path for shard in self._records.shards if not shard.refusal]

    @cached_property
    def splits(self) -> dict[str, "Dataset"]:
        """Split name to Dataset, from TFDS metadata or from names such as train, val and test."""
        splits = self._analysis.splits
        return {name: self._subset(in_split(splits, name), name) for name in splits.files}

    def profile(self, *, limit: int | None = None, executor: Any = None) -> Profile:
        """Statistics of every feature, in one pass and bounded memory.

        >>> ds.profile(limit=10_000).features["label"].top

        `limit` counts records. `executor` is a `concurrent.futures.Executor` or a Dask Client,
        over which the files are spread when there is no limit.
        """
        if limit is not None and operator.index(limit) < 0:
            raise ValueError(f"limit must be 0 or more, not {limit}.")
        job = self._finish(self._analysis.profile(limit=limit, executor=executor))
        return Profile(self._analysis, job.statistics, job.is_whole)

    def where(self, filter: str, *, executor: Any = None) -> NDArray[np.int64]:
        """The numbers of the records that match a Python-like expression, which is never run.

        >>> ds[ds.where("label == 3 and len(`image/object/bbox/xmin`) > 5")]
        """
        return self._finish(self._analysis.where(filter, executor=executor))

    def shuffle(self, seed: int = 0) -> "Dataset":
        """The same records in a random order, which the seed decides. Nothing is read yet.

        >>> tfrwidget.write("mixed.tfrecord", ds.shuffle(0))
        """
        return self._subset(shuffled(self._records, seed), "shuffled")

    def drop(self, records: int | Iterable[int]) -> "Dataset":
        """All records but these, which are given by their numbers or by a mask.

        >>> ds.drop(ds.where("label < 0"))
        >>> ds.drop(ds.diagnose()[0].records)
        """
        if not isinstance(records, np.ndarray):
            records = list(records) if isinstance(records, Iterable) else [records]
        return self._subset(without(self._records, self._numbers(records)), "selection")

    def split(
        self,
        shares: Mapping[str, float],
        *,
        by: str | None = None,
        stratify: str | None = None,
        seed: int = 0,
    ) -> dict[str, "Dataset"]:
        """Divide the records at random into lazy Datasets, each in this dataset's order.

        >>> parts = ds.split({"train": 0.8, "val": 0.2}, by="patient", stratify="label")

        Parameters
        ----------
        shares
            Split name to its share of the records. They add up to 1.
        by
            A feature. Records with the same value of it go to the same split.
        stratify
            A feature, each of whose classes is divided by the same shares.
        seed
            The same seed gives the same splits.
        """
        plan = SplitPlan(self._analysis.scanner, shares, by, stratify, seed)
        return {
            name: Dataset(self._analysis.subset(records, name, keeps_splits=False))
            for name, records in plan.splits().items()
        }

    def diagnose(self, *, executor: Any = None) -> Report:
        """What is wrong, judged from the files alone. Errors come first.

        >>> print(ds.diagnose())
        """
        findings, coverage = finish(self._analysis.diagnose(executor))
        return make_report(findings, self._records, coverage)

    def repair(
        self,
        path: Location,
        *,
        only: str | Iterable[str] | None = None,
        overwrite: bool = False,
        storage_options: Mapping[str, Any] | None = None,
    ) -> "Dataset":
        """Write a copy without the faults that have one right answer, and print what was done.

        >>> clean = ds.repair("clean/data.tfrecord")
        >>> clean.repairs.counts, clean.repairs.left

        `path` is a file, `name@N` or a URL. With no suffix it is a folder, which keeps the splits
        and shards. `only` names the finding codes to act on. The source is never changed.
        """
        copy = repaired_copy(self, path, only, overwrite, storage_options)
        print(copy.repairs)
        return copy

    def export(
        self,
        path: Location,
        *,
        overwrite: bool = False,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the records as Parquet or as COCO JSON with its pictures, as the suffix says.

        >>> ds.export("table.parquet")
        >>> ds.export("boxes.json")  # and the folder boxes_images
        """
        from .._analysis.exporting import export

        export(self._analysis, path, overwrite, storage_options)
        self._analysis.give_warnings()

    def check(self, spec: Any = None, *, schema: Any = None, executor: Any = None) -> Report:
        """Every record that a parser would fail with this spec, or that breaks this schema.

        >>> ds.check("{'label': tf.io.FixedLenFeature([], tf.int64)}").ok
        >>> ds.check(schema="schema.pbtxt")

        `spec` is a dict of `tf.io.*Feature` objects, a description of the `tfrecord` package, a
        `(context, sequence)` pair of either, or pasted source text, which is never run. `schema`
        is a TensorFlow Metadata Schema, its text, or the path or URL of its file.
        """
        from .._debug.contract import read_contract
        from .._debug.spec import read_spec

        if (spec is None) == (schema is None):
            raise TypeError("check takes either a spec or schema=. With neither, use diagnose().")
        if schema is None:
            task = self._analysis.check(read_spec(spec), executor=executor)
        else:
            task = self._analysis.check_contract(read_contract(schema), executor=executor)
        findings, coverage = self._finish(task)
        return make_report(findings, self._records, coverage, ranked=True)

    def schema(self, *, executor: Any = None) -> str:
        """A TensorFlow Metadata schema, as text, that later data can be checked against.

        >>> Path("schema.pbtxt").write_text(ds.schema())

        It needs the extra `schema`.
        """
        return self._finish(self._analysis.infer_contract(executor))

    def explain(self, error: BaseException | str, *, executor: Any = None) -> Report:
        """What in these files causes a TensorFlow error, the likeliest cause first.

        >>> ds.explain("Input to reshape is a tensor with 6912 values, but ... has 1728")[0]
        """
        from .._debug.explain import error_text

        findings, coverage = finish(self._analysis.explain(error_text(error), executor=executor))
        return make_report(findings, self._records, coverage, ranked=True)

    def trace(
        self, function: Callable[[Any], Any], *, batch: int | None = None, limit: int | None = None
    ) -> "Trace":
        """Runs a function of one serialized record on each, and finds where it goes wrong.

        >>> ds.trace(parse, batch=32).report

        The function may use TensorFlow, NumPy or PyTorch. With `batch`, its results are stacked
        too. `limit` counts records.
        """
        from .._analysis.tracing import function_tracer
        from .trace import finished_trace

        return finished_trace(self, function_tracer(self._analysis, function, batch, limit))

    def compare(self, other: "Dataset", *, executor: Any = None) -> "Comparison":
        """How two datasets differ, feature by feature.

        >>> ds.splits["train"].compare(ds.splits["test"]).report
        """
        from .comparison import Comparison

        if not isinstance(other, Dataset):
            raise TypeError(
                f"A Dataset is compared with another Dataset, not with a {type(other).__name__}. "
                "Open it first: ds.compare(tfrwidget.open(path))."
            )
        result = self._finish(self._analysis.compare(analysis_of(other), executor))
        analysis_of(other).give_warnings()
        return Comparison(result, make_report(result.findings, self._records, result.coverage))

    def code(self, framework: str = "tensorflow") -> str:
        """Source text that reads this data, for "tensorflow", "pytorch" or "grain".

        >>> print(ds.code("tensorflow"))
        """
        return self._finish(self._analysis.code(framework))

    def to_arrow(self, *, features: Sequence[str] | None = None) -> Any:
        """The stored values as a `pyarrow.Table`. Absent and kindless values are null.

        >>> ds.to_arrow(features=["label", "fare"])
        """
        table = finish(self._analysis.arrow_reader(features)).read_all()
        self._analysis.give_warnings()
        return table

    def to_pandas(self, *, features: Sequence[str] | None = None) -> Any:
        """The stored values as a DataFrame. An int column with nulls is `Int64`, and stays exact.

        >>> ds.to_pandas(features=["label", "fare"]).groupby("label").mean()
        """
        from .._output.arrow import data_frame

        return data_frame(self.to_arrow(features=features))

    def steps(self, *, features: Sequence[str] | None = None) -> Any:
        """Episodes as a `pyarrow.Table` with a row a step, numbered by `episode` and `step`.

        >>> ds.steps(features=["steps/action", "steps/reward"]).to_pandas()

        Numbers and text are decoded, and pictures stay as they are stored. By default it has every
        feature with steps, and an episode's single numbers and texts on each of its rows.
        """
        return self._finish(self._analysis.step_table(features))

    def __arrow_c_stream__(
        self, requested_schema: object = None, *, features: Sequence[str] | None = None
    ) -> object:
        """Streams a block at a time: `duckdb.sql("select avg(fare) from ds")`."""
        reader = self._finish(self._analysis.arrow_reader(features))
        return reader.__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        """Free what reading holds. A subset shares its files, so this closes the whole dataset."""
        self._analysis.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        self._records.require_unchanged()
        count = self._analysis.count()
        self._analysis.give_warnings()
        return count

    def __bool__(self) -> bool:
        self._records.require_unchanged()
        return self._analysis.reaches(0)

    def __iter__(self) -> Iterator[Record]:
        number = 0
        for _, block in self._records.blocks(_ITERATION_BYTES):
            self._analysis.give_warnings()
            for stored in block:
                yield Record(stored, number, self._schema)
                number += 1
        self._analysis.give_warnings()

    @overload
    def __getitem__(self, which: int | np.integer[Any]) -> Record: ...
    @overload
    def __getitem__(self, which: slice | Sequence[int] | NDArray[Any]) -> "Dataset": ...
    def __getitem__(self, which: Any) -> "Record | Dataset":
        if isinstance(which, slice):
            range(0)[which]  # Refuses a zero step, and bounds that are not integers.
            return self._subset(SelectedRecords(self._records, which), "slice")
        if isinstance(which, str | bytes):
            raise TypeError(
                f"Records are chosen by number. For a feature, use ds[0].decode({which!r})."
            )
        if np.ndim(which):
            return self._subset(SelectedRecords(self._records, self._numbers(which)), "selection")
        number = self._analysis.record_number(which)
        record = Record(self._records.fetch(self._records.address(number)), number, self._schema)
        self._analysis.give_warnings()
        return record

    def __repr__(self) -> str:
        records = self._records
        count = counted(estimate := records.estimate(), "record")
        amount = count if records.done else f"~{count}" if estimate else "not counted yet"
        state = "closed" if records.file_state.closed else amount
        try:
            records.check_unchanged()
        except SourceChangedError:
            state = "changed since it was opened"
        return f"<Dataset {self._analysis.title}: {counted(len(self.files), 'file')}, {state}>"

    def _repr_html_(self) -> str | None:
        is_closed = self._records.file_state.closed
        return None if is_closed else table_html(self._records, self._schema, self._analysis.title)

    def _finish(self, task: Task[T]) -> T:
        result = finish(task)
        self._analysis.give_warnings(stacklevel=4)
        return result

    def _subset(self, records: RecordSet, what: str) -> "Dataset":
        return Dataset(self._analysis.subset(records, what))

    def _numbers(self, which: Any) -> NDArray[np.int64]:
        numbers = np.asarray(which)
        if numbers.ndim > 1 or (numbers.size and numbers.dtype.kind not in "iub"):
            raise TypeError("Records are chosen by a flat array of integers or booleans.")
        if numbers.dtype == bool:
            if len(numbers) != len(self):
                raise IndexError(f"The mask has {len(numbers):,} values for {len(self):,} records.")
            return np.flatnonzero(numbers)
        if numbers.size:
            self._analysis.record_number(numbers.max())
            if self._analysis.record_number(numbers.min()) != numbers.min():
                return np.where(numbers < 0, numbers.astype(np.int64) + len(self), numbers)
        return numbers.astype(np.int64)


def repaired_copy(
    dataset: Dataset,
    path: Location,
    only: str | Iterable[str] | None,
    overwrite: bool,
    storage_options: Mapping[str, Any] | None,
) -> Dataset:
    """`Dataset.repair` without the printing."""
    from .._analysis.repairing import repair
    from .repairs import Repairs

    source = analysis_of(dataset)
    repaired = repair(source, path, only, overwrite, storage_options)
    copy = Dataset(repaired.copy)
    copy.repairs = Repairs(repaired, source.records)
    return copy


def analysis_of(dataset: Dataset) -> Analysis:
    """How the rest of tfrwidget gets behind a Dataset. It is no part of the public API."""
    return dataset._analysis  # noqa: SLF001
