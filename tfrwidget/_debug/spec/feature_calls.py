"""From calls of `tf.io.*Feature` to a Spec, refusing what TensorFlow refuses."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..._base.phrases import counted, shortened
from ..._codegen.spec_entries import DESCRIPTION_TYPES, DTYPE_NAMES, FeatureClass
from ..._faults.catalogue.spec_code import (
    Gap,
    InvalidEntry,
    Part,
    Refusal,
    Unchecked,
    UnresolvedEntry,
)
from ..._faults.finding import Finding
from ..._protos.batch import BYTES, FLOAT, INT
from ..._protos.parsed import Key
from .constants import Position, Unknown
from .parse_spec import (
    Alternative,
    FeatureSpec,
    Partition,
    PartitionConstraint,
    PartitionType,
    Spec,
)

FIXED_LEN, FIXED_LEN_SEQUENCE = "FixedLenFeature", "FixedLenSequenceFeature"
_VAR_LEN, _RAGGED, _SPARSE = "VarLenFeature", "RaggedFeature", "SparseFeature"
DESCRIPTION = "description"
"""Stands for the class of an entry of the `tfrecord` package's, which is only a type's name."""
FEATURE_CLASSES = {
    FIXED_LEN: ("shape", "dtype", "default_value"),
    FIXED_LEN_SEQUENCE: ("shape", "dtype", "allow_missing", "default_value"),
    _VAR_LEN: ("dtype",),
    _RAGGED: ("dtype", "value_key", "partitions", "row_splits_dtype", "validate"),
    _SPARSE: ("index_key", "value_key", "dtype", "size", "already_sorted"),
}
ARGUMENTS: dict[str, tuple[str, ...]] = {
    **FEATURE_CLASSES,
    **{form: ("key",) for form in PartitionType if form is not PartitionType.INDICES},
    PartitionType.UNIFORM: ("length",),
}
_KINDS = {"string": BYTES, "float32": FLOAT, "float": FLOAT, "int64": INT}
_STORED_AS = {
    **dict.fromkeys(("float16", "float64", "bfloat16", "half", "double"), FLOAT),
    **dict.fromkeys(("bool", "int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64"), INT),
}
_DEFAULT_TYPES = {BYTES: (str, bytes), FLOAT: (int, float), INT: (int,)}
_ZEROS = ("0", "''", "0.0", "0")
_LONGEST_DEFAULT = 100_000
_MOST_AXES = 32


@dataclass(frozen=True, eq=False)
class FeatureCall:
    """A call of one of the classes in ARGUMENTS."""

    name: str
    arguments: Mapping[str, Any] = field(repr=False)
    module: str = "tf.io."
    position: Position | None = None

    @property
    def is_feature(self) -> bool:
        return self.name in FEATURE_CLASSES or self.name == DESCRIPTION


class _RefusedError(Exception):
    """Its arguments are a Refusal and the values that go into its text."""


def build_spec(features: Mapping[Any, Any], lists: Mapping[Any, Any] | None) -> Spec:
    """`lists` is None for a spec that parses Examples."""
    builder = _Builder(in_sequence=lists is not None)
    for is_list, entries in ((False, features), (True, lists or {})):
        for name, call in entries.items():
            builder.add(name, call, is_list)
    return Spec(
        tuple(dict.fromkeys(builder.features)),
        tuple(builder.constraints),
        tuple(builder.findings),
        tuple(builder.unchecked),
        (Alternative(frozenset(builder.features)),),
    )


class _Builder:
    def __init__(self, in_sequence: bool) -> None:
        self.in_sequence = in_sequence
        self.features: list[FeatureSpec] = []
        self.constraints: list[PartitionConstraint] = []
        self.findings: list[Finding] = []
        self.unchecked: list[Unchecked] = []
        self._name: str | None = None
        self._line: int | None = None

    def add(self, name: Any, call: Any, is_list: bool) -> None:
        position = getattr(call, "position", None) or getattr(name, "position", None)
        self._name, self._line = None, position and position.line
        try:
            self._name = self._key(name)
            if self._name is None:
                return
            if isinstance(call, FeatureCall) and call.is_feature:
                self._add(Key(self._name, is_list), call)
            elif not self._is_unknown(call, Part.ENTRY):
                raise _RefusedError(Refusal.NOT_A_FEATURE)
        except _RefusedError as refused:
            self._refuse(*refused.args)

    def _add(self, key: Key, call: FeatureCall) -> None:
        given = call.arguments
        entry = FeatureSpec(key, FeatureClass.VAR_LEN, None, module=call.module, line=self._line)
        if call.name == DESCRIPTION:
            self._add_described(entry, given["type"])
            return
        if extra := given.keys() - ARGUMENTS[call.name]:
            takes = ", ".join(ARGUMENTS[call.name])
            raise _RefusedError(Refusal.EXTRA_ARGUMENT, call.name, min(extra), takes)
        entry = replace(entry, kind=self._kind(given.get("dtype")), in_sequence=self.in_sequence)
        if any(isinstance(given.get(name), Unknown) for name in ("allow_missing", "validate")):
            self._pass_over(Part.OPTION)
        adders = {
            FIXED_LEN: self._add_fixed,
            FIXED_LEN_SEQUENCE: self._add_sequence,
            _RAGGED: self._add_ragged,
            _SPARSE: self._add_sparse,
        }
        if call.name in adders:
            adders[call.name](entry, given)
        else:
            self.features.append(entry)

    def _add_described(self, entry: FeatureSpec, type_name: Any) -> None:
        kind = None
        if type_name in DESCRIPTION_TYPES[1:]:
            kind = DESCRIPTION_TYPES.index(type_name)
        elif type_name is not None and not self._is_unknown(type_name, Part.DTYPE):
            shown = repr(shortened(type_name, 40)) if isinstance(type_name, str) else "the value"
            self._refuse(Refusal.BAD_TYPE_NAME, shown)
        self.features.append(replace(entry, kind=kind, is_optional=False, is_description=True))

    def _add_fixed(self, entry: FeatureSpec, given: Mapping[str, Any]) -> None:
        if entry.key.is_list:
            raise _RefusedError(Refusal.FIXED_AS_LIST)
        shape, default = self._shape(given.get("shape")), given.get("default_value")
        # To TensorFlow, a default of no values is no default.
        is_optional = default is not None and 0 not in (shape or ())
        entry = replace(entry, form=FeatureClass.FIXED_LEN, shape=shape, is_optional=is_optional)
        self.features.append(entry)
        self._check_default(default, entry.kind, entry.size)

    def _add_sequence(self, entry: FeatureSpec, given: Mapping[str, Any]) -> None:
        if self.in_sequence and not entry.key.is_list:
            raise _RefusedError(Refusal.SEQUENCE_AS_CONTEXT)
        allows_missing, default = bool(given.get("allow_missing")), given.get("default_value")
        self.features.append(
            replace(
                entry,
                form=FeatureClass.FIXED_LEN_SEQUENCE,
                shape=self._shape(given.get("shape")),
                is_optional=allows_missing or not self.in_sequence,
            )
        )
        if not self.in_sequence and not allows_missing:
            raise _RefusedError(Refusal.NEEDS_ALLOW_MISSING)
        if self.in_sequence and default is not None and not isinstance(default, Unknown):
            raise _RefusedError(Refusal.LIST_DEFAULT)
        self._check_default(default, entry.kind, 1)

    def _add_ragged(self, entry: FeatureSpec, given: Mapping[str, Any]) -> None:
        value_key = given.get("value_key")
        name = entry.key.name if value_key is None else self._key(value_key)
        partitions = [self._partition(item) for item in _listed(given.get("partitions", ()))]
        entry = replace(entry, form=FeatureClass.RAGGED)
        self._add_parts(entry, name, partitions, bool(given.get("validate")))

    def _partition(self, item: Any) -> Partition | None:
        if self._is_unknown(item, Part.PARTITION):
            return None
        if not isinstance(item, FeatureCall) or item.is_feature:
            raise _RefusedError(Refusal.BAD_PARTITION)
        if (form := PartitionType(item.name)) is PartitionType.UNIFORM:
            shape = self._shape([item.arguments.get("length")])
            return Partition(form, length=shape[0]) if shape else None
        name = self._key(item.arguments.get("key"))
        return None if name is None else Partition(form, name)

    def _add_sparse(self, entry: FeatureSpec, given: Mapping[str, Any]) -> None:
        if self.in_sequence:
            raise _RefusedError(Refusal.SPARSE_IN_SEQUENCE)
        names = [self._key(name) for name in _listed(given.get("index_key"))]
        sizes = self._shape(given.get("size")) or [None] * len(names)
        if len(sizes) != len(names):
            raise _RefusedError(Refusal.SPARSE_SIZES)
        axes = [
            None if name is None else Partition(PartitionType.INDICES, name, size)
            for name, size in zip(names, sizes, strict=True)
        ]
        self._add_parts(entry, self._key(given.get("value_key")), axes, True)

    def _add_parts(
        self, entry: FeatureSpec, name: str | None, partitions: list[Any], is_validated: bool
    ) -> None:
        """The stored features behind a sparse or ragged one. None stands for an unknown part."""
        if name is None:
            return
        values, known = Key(name, entry.key.is_list), tuple(filter(None, partitions))
        whole = PartitionConstraint(entry.key.name, values, known, is_validated, self._line)
        entry = replace(entry, part_of=whole.name if partitions or name != whole.name else "")
        self.features.append(replace(entry, key=values))
        self.features += [replace(entry, key=key, kind=INT) for key in whole.keys[1:]]
        if partitions and all(partitions):
            self.constraints.append(whole)

    def _key(self, name: Any) -> str | None:
        if isinstance(name, bytes):
            return name.decode(errors="replace")
        if self._is_unknown(name, Part.KEY):
            return None
        if not isinstance(name, str):
            raise _RefusedError(Refusal.BAD_KEY)
        return str(name)

    def _kind(self, dtype: Any) -> int | None:
        name = dtype.text.rpartition(".")[2] if isinstance(dtype, Unknown) else dtype
        if isinstance(name, str) and name in _KINDS:
            return _KINDS[name]
        if isinstance(name, str) and name in _STORED_AS:
            self._refuse(Refusal.UNPARSED_DTYPE, name, DTYPE_NAMES[_STORED_AS[name]])
        elif not self._is_unknown(dtype, Part.DTYPE):
            self._refuse(Refusal.BAD_DTYPE)
        return None

    def _shape(self, shape: Any) -> tuple[int, ...] | None:
        sizes = _listed(shape)
        if any(self._is_unknown(size, Part.SIZE) for size in sizes):
            return None
        is_whole = len(sizes) <= _MOST_AXES and all(type(size) is int for size in sizes)
        least = 0 if self.in_sequence else 1
        if is_whole and min(sizes, default=1) >= least and math.prod(sizes) < 1 << 63:
            return tuple(sizes)
        self._refuse(Refusal.BAD_SHAPE)
        return None

    def _check_default(self, default: Any, kind: int | None, size: int | None) -> None:
        if default is None:
            return
        if isinstance(default, np.ndarray):
            count, items = math.prod(default.shape), []
        else:
            visited = list(islice(_descend(default), _LONGEST_DEFAULT))
            items = [item for item in visited if not isinstance(item, list | tuple)]
            is_plain = all(isinstance(item, str | bytes | int | float) for item in items)
            if not is_plain or len(visited) == _LONGEST_DEFAULT:
                self._pass_over(Part.DEFAULT)
                return
            count = len(items)
        if size is not None and count != size:
            raise _RefusedError(
                Refusal.DEFAULT_SIZE, counted(count, "value"), size, _ZEROS[kind or 0]
            )
        if kind and not all(isinstance(item, _DEFAULT_TYPES[kind]) for item in items):
            raise _RefusedError(Refusal.DEFAULT_TYPE, DTYPE_NAMES[kind], _ZEROS[kind])

    def _is_unknown(self, value: Any, part: Part) -> bool:
        if not isinstance(value, Unknown):
            return False
        self.findings.append(UnresolvedEntry(self._name, self._line, part, value.text).finding())
        if self._name is None:
            self.unchecked.append(Unchecked(Gap.UNRESOLVED, part=shortened(value.text, 60)))
        else:
            self._pass_over(part)
        return True

    def _pass_over(self, part: Part) -> None:
        self.unchecked.append(Unchecked(Gap.UNRESOLVED, self._line, self._name, part.value))

    def _refuse(self, refusal: Refusal, *values: object) -> None:
        self.findings.append(InvalidEntry(self._name, self._line, refusal, values).finding())


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _descend(value: Any) -> Iterator[Any]:
    """Lists too are yielded, so that a caller can stop in one that contains itself."""
    stack = [iter([value])]
    while stack:
        for item in stack[-1]:
            yield item
            if isinstance(item, list | tuple):
                stack.append(iter(item))
                break
        else:
            stack.pop()
