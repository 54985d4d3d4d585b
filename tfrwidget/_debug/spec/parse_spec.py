"""What a parse spec asks of each record, as plain data."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ..._codegen.spec_entries import FeatureClass
from ..._faults.catalogue.spec_code import Unchecked
from ..._faults.finding import Finding
from ..._protos.parsed import Key


@dataclass(frozen=True)
class FeatureSpec:
    """What is asked of one stored feature. A kind or shape of None goes unchecked."""

    key: Key
    form: FeatureClass
    kind: int | None
    shape: tuple[int, ...] | None = None
    is_optional: bool = True
    """Whether a record may lack the key."""
    in_sequence: bool = False
    """Whether TensorFlow's SequenceExample parser reads it, which is stricter."""
    is_description: bool = False
    """Whether the `tfrecord` package reads it, and not TensorFlow."""
    part_of: str = ""
    """The SparseFeature or RaggedFeature that reads it under another name."""
    module: str = field(default="tf.io.", compare=False)
    """How the user spells the module, so that a corrected line fits their code."""
    line: int | None = field(default=None, compare=False)

    @property
    def size(self) -> int | None:
        return None if self.shape is None else math.prod(self.shape)

    @property
    def is_multiple(self) -> bool:
        """Whether any multiple of `size` will do."""
        return self.form == FeatureClass.FIXED_LEN_SEQUENCE and not self.key.is_list


class PartitionType(StrEnum):
    """A partition class of RaggedFeature, or one axis of a SparseFeature."""

    ROW_SPLITS = "RowSplits"
    ROW_LENGTHS = "RowLengths"
    ROW_STARTS = "RowStarts"
    ROW_LIMITS = "RowLimits"
    VALUE_ROW_IDS = "ValueRowIds"
    UNIFORM = "UniformRowLength"
    INDICES = "Indices"


class Partition(NamedTuple):
    form: PartitionType
    name: str = ""
    length: int | None = None
    """A uniform row's length, or the size of a sparse axis."""


@dataclass(frozen=True)
class PartitionConstraint:
    """Features that must agree within a record. The partitions are outermost first."""

    name: str
    values: Key
    partitions: tuple[Partition, ...]
    is_validated: bool
    line: int | None = field(default=None, compare=False)

    @property
    def keys(self) -> list[Key]:
        stored = [each for each in self.partitions if each.form is not PartitionType.UNIFORM]
        return [self.values, *(Key(each.name, self.values.is_list) for each in stored)]

    @property
    def is_sparse(self) -> bool:
        return self.partitions[0].form is PartitionType.INDICES


class Alternative(NamedTuple):
    """All that one function asks for, on one way through the code's conditions."""

    features: frozenset[FeatureSpec]
    function: int | None = None
    """The line at which that function starts."""


@dataclass(frozen=True, eq=False)
class Spec:
    """The entries of every parse spec in what the user gave."""

    features: tuple[FeatureSpec, ...]
    constraints: tuple[PartitionConstraint, ...] = ()
    findings: tuple[Finding, ...] = ()
    """What is wrong or unknown in the spec itself, whatever the records hold."""
    unchecked: tuple[Unchecked, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    """Which features are asked for together. A dataset need only fit one of these."""
