"""Profile and FeatureProfile: what `Dataset.profile` gives."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._analysis.analysis import Analysis
from .._analysis.passes import FurtherPasses
from .._base.phrases import did_you_mean
from .._protos.batch import KIND_NAMES, KINDLESS
from .._protos.parsed import Key, column_name
from .._protos.wire import is_text
from .._render.static import profile_html, profile_text
from .._schema.feature_type import Kind
from .._stats.audit import box_sources
from .._stats.decoded import (
    SAMPLED_KINDS,
    DecodedValues,
    Figures,
    holds_arrays,
    is_worth_decoding,
    takes_all,
)
from .._stats.decoded_spec import decoded_spec
from .._stats.numbers import Numbers
from .._stats.statistics import FeatureStatistics, Sizes, Statistics
from .summaries import (
    Coverage,
    Dimensions,
    Histogram,
    Objects,
    Packing,
    TrueLengths,
    Unpadded,
    dimensions_of,
    objects_of,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TOP = 20
_OF_VALUES = ("min", "max", "mean", "std", "zeros", "nan", "infinite", "histogram", "dimensions")


def _counts(sizes: Sizes) -> dict[int, int]:
    return dict(zip(sizes.numbers.values.tolist(), sizes.numbers.counts.tolist(), strict=True))


def _figures(numbers: Numbers) -> tuple[Any, Any, float | None, float | None]:
    if not numbers.count:
        return None, None, None, None
    return numbers.min.item(), numbers.max.item(), numbers.mean, numbers.std


class FeatureProfile:
    """The statistics of one feature or feature list.

    >>> fare = ds.profile().features["fare"]
    >>> fare.missing, fare.min, fare.mean, fare.top

    Figures that need decoded values are found when first used, in one more pass for this feature.
    For encoded pictures, sound and video, that pass takes a seeded sample of 1,000 records.

    Attributes
    ----------
    present, missing : int
        Records that have it with a kind, and the rest.
    absent, kindless : int
        Of the missing: those that lack the key, and those whose Feature has no kind.
    empty : int
        Records where it is an empty list, or has no steps.
    kinds : dict
        "int64", "float32" or "bytes" to its count of records, or of steps.
    lengths, widths, byte_lengths : dict
        Size to count: values (or steps) a record, values a step, and bytes a value.
    formats : dict
        (format, dtype, shape, mode) to count, from the headers of pictures and tensors.
    dtype, shape
        As `decode` gives them. None stands for a size that varies.
    min, max, mean, std
        Of the finite numbers, padding included, or None if there are none. Tensors, pictures and
        sound count as they decode. `std` is the population's.
    zeros, nan, infinite : int
        How many values are each of these.
    histogram : (counts, edges) or None
        Of the finite numbers.
    top : list of (value, count)
        The commonest stored values.
    nbytes : int
        Its share of the records' bytes.
    approximate : set of str
        The attributes, if any, that come from a sample or whose counts are only lower bounds.
    """

    def __init__(self, key: Key, found: FeatureStatistics, passes: FurtherPasses) -> None:
        records, schema = passes.count, passes.schema
        self.present = found.present - found.kindless
        self.missing = records - self.present
        self.absent = records - found.present
        self.kindless, self.empty, self.nbytes = found.kindless, int(found.empty), found.nbytes
        self.kinds = {KIND_NAMES[k]: n for k, n in found.kinds.counts().items() if k != KINDLESS}
        sizes = {"lengths": found.steps if key.is_list else found.lengths}
        sizes |= {
            "widths": found.lengths if key.is_list else Sizes(),
            "byte_lengths": found.byte_lengths,
        }
        self.lengths, self.widths, self.byte_lengths = map(_counts, sizes.values())
        self.formats = {tuple(header[:4]): n for header, n in found.headers.counts().items()}
        spec = decoded_spec(key, found, schema)
        self.dtype = spec.dtype if spec else None
        self.shape = spec.shape if spec else None
        numbers = found.numbers
        top = [(value.item(), count) for value, count in numbers.top(_TOP)]
        top += [(v.decode() if is_text(v) else v, count) for v, count in found.texts.top(_TOP)]
        self.top: list[tuple[Any, int]] = sorted(top, key=lambda pair: -pair[1])[:_TOP]
        exact = {name: each.numbers.is_exact for name, each in sizes.items()}
        exact |= {
            "top": numbers.is_exact and found.texts.is_exact,
            "formats": not found.headers.others,
        }
        self.approximate = {name for name, is_exact in exact.items() if not is_exact}

        reading = schema.reading(key) if schema.knows(key) else None
        if reading and reading.kind in SAMPLED_KINDS:
            is_exact = reading.kind != Kind.VIDEO and takes_all(records, found)
            self.approximate.update(() if is_exact else _OF_VALUES)
        self._holds_arrays = bool(reading and holds_arrays(reading))
        self._is_worth_decoding = bool(reading and is_worth_decoding(key, reading, found))
        self._key, self._stored, self._passes = key, numbers, passes

    @property
    def min(self) -> Any:
        return _figures(self._numbers)[0]

    @property
    def max(self) -> Any:
        return _figures(self._numbers)[1]

    @property
    def mean(self) -> float | None:
        return _figures(self._numbers)[2]

    @property
    def std(self) -> float | None:
        return _figures(self._numbers)[3]

    @property
    def zeros(self) -> int:
        return self._numbers.zeros

    @property
    def nan(self) -> int:
        return self._numbers.nan

    @property
    def infinite(self) -> int:
        return self._numbers.infinite

    @property
    def histogram(self) -> Histogram | None:
        found = self._numbers.histogram
        return (found.counts.copy(), found.edges) if found else None

    @property
    def dimensions(self) -> Dimensions | None:
        """For each channel of a picture, or each position of a last axis of 2 to 64; else None.

        Padding and no-data values are left out.
        """
        moments = self._decoded[1].dimensions if self._decoded else None
        return dimensions_of(moments) if moments else None

    def quantiles(self, q: ArrayLike) -> NDArray[np.float64] | None:
        """As `numpy.quantile`, for each of the `dimensions` if there are any. None if no numbers.

        >>> low, high = profile.features["steps/action"].quantiles([0.01, 0.99])

        Padding, NaN and infinities are left out. `Dimensions` says how exact they are.
        """
        shares = np.asarray(q, np.float64)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise ValueError(f"Quantiles are asked for by shares from 0 to 1, not {q!r}.")
        if not self._is_worth_decoding and not self._stored.count:
            return None
        found = self._decoded[1] if self._decoded else self._passes.values(self._key).figures()
        if found.dimensions:
            return found.dimensions.quantiles_at(shares)
        return found.quantiles.at(shares) if found.quantiles.count else None

    @property
    def unpadded(self) -> Unpadded | None:
        """The figures without what a mask, a padding id or a no-data value marks; else None.

        >>> x = profile.features["state/future/x"]
        >>> x.mean, x.unpadded.mean, x.unpadded.left_out
        """
        if not self._decoded or not (found := self._decoded[1]).marked_by:
            return None
        return Unpadded(found.left_out / max(1, found.size), found.marked_by, *_figures(found.real))

    @property
    def true_lengths(self) -> TrueLengths | None:
        """For padded ids; else None.

        >>> profile.features["input_ids"].true_lengths.full
        """
        if not self._decoded or not (lengths := self._decoded[0].true_lengths):
            return None
        return TrueLengths(dict(sorted(lengths.items())), self._decoded[0].full / lengths.total())

    @property
    def packing(self) -> Packing | None:
        """For token ids in packed rows; else None.

        >>> profile.features["inputs"].packing.padding
        """
        if not self._decoded or not (counts := self._decoded[0].documents):
            return None
        mean = sum(documents * rows for documents, rows in counts.items()) / counts.total()
        found = self._decoded[1]
        return Packing(dict(sorted(counts.items())), mean, found.left_out / max(1, found.size))

    @property
    def coverage(self) -> Coverage | None:
        """How many records and values were decoded, and how many failed. None if none need be."""
        if not self._decoded:
            return None
        values = self._decoded[0]
        return Coverage(values.records, values.items, values.undecodable)

    @cached_property
    def _decoded(self) -> tuple[DecodedValues, Figures] | None:
        if not self._is_worth_decoding:
            return None
        values = self._passes.values(self._key)
        return values, values.figures()

    @property
    def _numbers(self) -> Numbers:
        return self._decoded[1].everything if self._holds_arrays and self._decoded else self._stored

    def __repr__(self) -> str:
        shown = ["dtype", "shape", "present", "missing"]
        if not self._holds_arrays or "_decoded" in vars(self):  # Printing starts no pass.
            shown += _OF_VALUES[:4]
        parts = [
            f"{name}={value!r}" for name in shown if (value := getattr(self, name)) is not None
        ]
        return f"<{' '.join(parts)}>"


class _Features(Mapping[str, FeatureProfile]):
    def __init__(self, statistics: Statistics, passes: FurtherPasses) -> None:
        self._statistics = statistics
        self._passes = passes
        self._made: dict[str, FeatureProfile] = {}
        self._keys = {
            column_name(key, statistics.features): key for key in sorted(statistics.features)
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __getitem__(self, name: str) -> FeatureProfile:
        if name not in self._keys:
            raise KeyError(f"There is no feature {name!r}.{did_you_mean(str(name), self._keys)}")
        if name not in self._made:
            key = self._keys[name]
            self._made[name] = FeatureProfile(key, self._statistics.features[key], self._passes)
        return self._made[name]

    def __repr__(self) -> str:
        return "\n".join(f"{name!r}: {feature!r}" for name, feature in self.items())


class Profile:
    """What every feature holds, over a whole dataset or its first records.

    >>> profile = ds.profile()
    >>> profile.records, profile.features["fare"].mean, profile.features["fare"].missing

    Attributes
    ----------
    records : int
        How many records the figures cover.
    complete : bool
        Whether that is all of them.
    features : mapping
        Name to statistics. A feature list that shares a context feature's name is `name[]`.
    """

    def __init__(self, analysis: Analysis, statistics: Statistics, complete: bool) -> None:
        self.records = statistics.records
        self.complete = complete
        self._passes = FurtherPasses(analysis, statistics.records, complete)
        self.features: Mapping[str, FeatureProfile] = _Features(statistics, self._passes)
        self._statistics = statistics
        self._schema = analysis.schema

    @cached_property
    def objects(self) -> Objects | None:
        """Boxes by class, size and aspect, found in one more pass. None if there are no boxes.

        >>> pandas.DataFrame(profile.objects.classes)
        """
        return objects_of(self._passes.audit()) if box_sources(self._schema) else None

    def plot(self) -> "Figure":
        """A matplotlib figure with the distribution of each feature."""
        from .._render.figures import profile_figure

        return profile_figure(self._statistics, self._schema, self.complete)

    def __repr__(self) -> str:
        return profile_text(self._statistics, self._schema, self.complete)

    def _repr_html_(self) -> str:
        return profile_html(self._statistics, self._schema, self.complete)
