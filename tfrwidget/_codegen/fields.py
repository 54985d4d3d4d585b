"""What a reader must know of each column: how it is stored, and the shape that it decodes to."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .._protos.batch import KIND_NAMES, KINDLESS
from .._protos.parsed import EXAMPLE_TYPES, Key, PayloadType, StoredKind, kind_of
from .._schema.conventions.objects import is_object_name
from .._schema.dtypes import itemsize
from .._schema.feature_type import LINED_UP, REST, Evidence, Format, Kind, Role, Size
from .._schema.kinds import KINDS, Header
from .._schema.sample import parent
from .._schema.schema import Schema
from .._schema.sizes import stored_sizes
from .._schema.tensor_spec import TensorSpec
from .._stats.numbers import Numbers
from .._stats.statistics import FeatureStatistics, Statistics
from .defaults import Default, default_for, unused_text

_HEADERS_SAMPLED = 6
_EVEN_FEATURES = 128


class Profiled(NamedTuple):
    """The statistics of some records, and whether they cover them all."""

    statistics: Statistics
    is_complete: bool


@dataclass(frozen=True)
class SizeRange:
    """The smallest and largest of some counts or lengths."""

    low: int
    high: int

    @classmethod
    def of(cls, scanned: Numbers, sampled: Iterable[int]) -> "SizeRange":
        seen = [*sampled, *((int(scanned.min), int(scanned.max)) if scanned.count else ())]
        return cls(min(seen, default=0), max(seen, default=0))

    @property
    def fixed(self) -> int | None:
        return self.low if self.low == self.high else None


class Field:
    """One column, as the scan found it and, if that is incomplete, the schema's sample too."""

    def __init__(self, key: Key, fields: "Fields", statistics: Statistics) -> None:
        schema, self.key = fields.schema, key
        self.feature_type = schema.reading(key)
        self.statistics = found = statistics.features.get(key) or FeatureStatistics()
        self._fields = fields
        self._column = schema.column(key)
        sample = [] if fields.is_complete else schema.sample.records
        sampled = [record.steps(key) for record in sample if key in record]
        features = [values for steps in sampled for values in steps]
        kinded = [values for values in features if values is not None]
        self.kinds = {KIND_NAMES[kind] for kind in found.kinds.forms if kind != KINDLESS}
        self.kinds |= {kind_of(values) for values in {v.dtype: v for v in kinded}.values()}
        self.has_kindless = KINDLESS in found.kinds.forms or len(kinded) < len(features)
        self.is_absent = found.present < statistics.records or len(sampled) < len(sample)
        """In some records."""
        self.counts = SizeRange.of(found.lengths.numbers, map(len, kinded))
        """Of values in a Feature."""
        self.steps = SizeRange.of(found.steps.numbers, map(len, sampled) if key.is_list else [1])
        strings = (item for values in kinded if values.dtype == object for item in values[:8])
        self.byte_lengths = SizeRange.of(found.byte_lengths.numbers, map(len, strings))

    @property
    def stored(self) -> str:
        return next(iter(self.kinds))

    @property
    def is_optional(self) -> bool:
        return self.is_absent or self.has_kindless

    @property
    def is_bytes(self) -> bool:
        return self.stored == StoredKind.BYTES

    @property
    def is_context(self) -> bool:
        """Of a SequenceExample, whose parser has rules of its own."""
        return self._fields.has_lists and not self.key.is_list

    @property
    def is_single(self) -> bool:
        """Whether a Feature is one value, and has no axis for its values."""
        is_scalar = not self.feature_type.lead if self.is_bytes else self.feature_type.shape == ()
        if not is_scalar or self.counts.high != 1 or self.key in self._fields.row_lengths:
            return False
        is_everywhere = self.counts.low and not self.is_optional
        return bool(self.is_bytes or self.key.is_list or is_everywhere or self.default)

    @property
    def is_open_ended(self) -> bool:
        """Whether it counts objects or steps, which can differ even if these records agree."""
        return (
            (self.feature_type.timed and not self.key.is_list)
            or self.key in self._fields.per_object
            or is_object_name(self.key.name)
            or (self.feature_type.evidence == Evidence.SIDECAR and REST in self.arrangement)
        )

    @property
    def count(self) -> int | None:
        """The values in each Feature, if that can be relied on."""
        has_gaps = self.has_kindless if self.key.is_list else self.is_optional
        return None if has_gaps or self.is_open_ended else self.counts.fixed or None

    @cached_property
    def default(self) -> Default | None:
        """What stands in where a single number is missing. None for any other feature."""
        is_number = self.feature_type.shape == () and self.counts.high == 1 and not self.is_bytes
        has_gaps = self.is_optional or not self.counts.low
        if not (is_number and has_gaps) or self.key.is_list or self.key in self._fields.row_lengths:
            return None
        numbers = Numbers()
        numbers.merge(self.statistics.numbers)
        for values, _ in () if self._fields.is_complete else self._column.features:
            numbers.add(values)
        return default_for(numbers, self.stored, self.feature_type.dtype, self._fields.is_complete)

    @property
    def default_text(self) -> str:
        """What stands in where a single bytes value is missing, if it is not decoded."""
        return unused_text(self.statistics, is_complete=self._fields.is_complete)

    @property
    def is_guess(self) -> bool:
        """Whether the dtype or the shape that a reader gives it was guessed from its values."""
        feature_type = self.feature_type
        is_shaped = len(feature_type.shape or ()) > 1
        return feature_type.is_guess and (feature_type.kind == Kind.RAW or is_shaped)

    @property
    def arrangement(self) -> tuple[Size, ...]:
        """The shape of one Feature's stored values."""
        return (self.feature_type.lead if self.is_bytes else self.feature_type.shape) or ()

    @property
    def samples(self) -> list[bytes]:
        return (
            self._column.arrays[:_HEADERS_SAMPLED]
            if self._column.stored == StoredKind.BYTES
            else []
        )

    @property
    def stored_shapes(self) -> list[tuple[int, ...]]:
        """The sampled values, as the sizes of another feature."""
        return list(filter(None, (stored_sizes(values) for values, _ in self._column.features[:8])))

    @property
    def item_shapes(self) -> "Field | None":
        """The feature that holds a shape for each of its bytes values."""
        name = self.feature_type.item_shapes
        return self._fields.sibling(self.key, name) if name else None

    @property
    def has_even_items(self) -> bool:
        """Whether it is masks or frames, and those of each sampled record share one shape."""
        if self.feature_type.kind != Kind.IMAGE or not (
            self.feature_type.role == Role.MASK or self.feature_type.timed
        ):
            return False
        shapes: dict[int, set[object]] = {}
        for values, record in self._column.features[:_EVEN_FEATURES]:
            headers = map(KINDS[Kind.IMAGE].recognise, values[:_HEADERS_SAMPLED])
            shapes.setdefault(id(record), set()).update(h and h.shape for h in headers)
        return all(len(found) <= 1 for found in shapes.values())

    @cached_property
    def headers(self) -> list[Header]:
        """Each form that its bytes values declare, the commonest first."""
        forms = Counter(self.statistics.headers.counts())
        if self.samples and not (forms and self._fields.is_complete):
            forms.update(filter(None, map(KINDS[self.feature_type.kind].recognise, self.samples)))
        return [header for header, _ in forms.most_common() if header.shape is not None]

    @cached_property
    def declared(self) -> TensorSpec:
        """What one bytes value decodes to, as far as all their headers agree."""
        specs = (TensorSpec.of_item(self.feature_type, header) for header in self.headers)
        dtype, shape = TensorSpec.common(specs)
        if shape and self.feature_type.kind == Kind.AUDIO:
            is_fixed = all(wav.channels == shape[1] for wav in self.statistics.wavs.forms)
            shape = None, shape[1] if is_fixed else None
        elif shape and self.feature_type.kind == Kind.IMAGE:
            # Only some forms of header are kept, but the sides are those of every picture.
            pairs = zip(shape[-3:-1], self.statistics.sides, strict=True)
            sides = [size if side.min == side.max else None for size, side in pairs]
            shape = *shape[:-3], *sides, shape[-1]
        return TensorSpec(dtype, shape)

    @property
    def raw_count(self) -> int | None:
        """How many numbers each of its raw values holds."""
        length = None if self.feature_type.format == Format.ZLIB else self.byte_lengths.fixed
        return length and length // itemsize(self.feature_type.dtype or "uint8")

    def sizes(self, shape: Sequence[Size], total: int | None) -> list["int | Field"]:
        """The shape of `total` values, with all sizes that never vary as numbers.

        It is flat if only the view can find it: a width judged by eye, or a feature that is absent.
        """
        sizes: list[int | Field] = []
        for size in shape:
            found = self._fields.sibling(self.key, size) if isinstance(size, str) else size
            if found is None or found == LINED_UP:
                return [total or REST]
            sizes.append(found if isinstance(found, int) else found.constant or found)
        numbers = [size for size in sizes if isinstance(size, int)]
        known = math.prod(size for size in numbers if size != REST)
        if total and known and len(numbers) == len(sizes) and not total % known:
            return [total // known if size == REST else size for size in sizes]
        return sizes

    @property
    def constant(self) -> int | None:
        """The one number that every record holds."""
        numbers = self.statistics.numbers
        is_one = self._fields.is_complete and self.count == 1 and numbers.count
        return int(numbers.min) if is_one and numbers.min == numbers.max > 0 else None


class Fields:
    """A dataset's columns: those that a reader can parse, and those that it must leave out."""

    def __init__(self, schema: Schema, profiled: Profiled, whole: Profiled) -> None:
        self.schema = schema
        self.whole = whole
        self.is_complete = profiled.is_complete
        self.usable: dict[Key, Field] = {}
        self.left_out: dict[Key, str] = {}
        """With the reason."""
        self.drifting: list[Key] = []
        """Those left out for their kinds, which `decode` can read all the same."""
        self.row_lengths: set[Key] = set()
        self.has_lists = False
        boxes = [found.boxes for found in schema.annotations.values() if found.boxes]
        self.per_object = {key for columns in boxes for key in columns.keys}
        if not schema.message_class and schema.sample.type in (*EXAMPLE_TYPES, PayloadType.RANKING):
            keys = {*profiled.statistics.features, *(() if self.is_complete else schema.keys())}
            for key in sorted(filter(schema.knows, keys), key=lambda key: (key.is_list, key.name)):
                self._add(Field(key, self, profiled.statistics))

    def sibling(self, key: Key, name: str) -> Field | None:
        """The feature that a shape names: in full, or beside the column."""
        return self.usable.get(Key(name)) or self.usable.get(Key(parent(key.name) + name))

    def _add(self, field: Field) -> None:
        key = field.key
        if not field.kinds:
            self.left_out[key] = "it never has a value"
        elif len(field.kinds) > 1:
            self.left_out[key] = f"it is stored as {' and as '.join(sorted(field.kinds))}"
            self.drifting.append(key)
        elif field.is_bytes == (field.feature_type.kind == Kind.NUMBERS) and field.counts.high:
            self.left_out[key] = "it is stored as another kind in the other records"
            self.drifting.append(key)
        else:
            self.usable[key] = field
            self.has_lists |= key.is_list and self.schema.sample.type != PayloadType.RANKING
            self.row_lengths.update(map(Key, field.feature_type.row_lengths))
