"""What a schema asks of each feature, as plain data, and which of its constraints go unchecked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..._base.errors import TFRecordError
from ..._faults.catalogue.contract import Bounds, InvalidDomain
from ..._faults.catalogue.spec_code import Gap, Unchecked
from ..._faults.finding import Finding
from ..._protos.batch import BYTES, FLOAT, INT, KINDLESS
from ..._protos.parsed import Key
from .message import SEQUENCE, TYPE_NAMES, schema_message, schema_module

_UNVALIDATED_STAGES = ("PLANNED", "ALPHA", "DEPRECATED", "DEBUG_ONLY", "DISABLED")
_DOMAIN_KINDS = {
    "IntDomain": (INT, BYTES),
    "FloatDomain": (FLOAT, BYTES),
    "StringDomain": (BYTES,),
    "BoolDomain": (INT, FLOAT, BYTES),
}
# The fields that are checked, or that only describe. Any other that is set is named as unchecked.
_KNOWN_FIELDS = {
    "Schema": "feature string_domain int_domain float_domain dataset_constraints annotation "
    "default_environment represent_variable_length_as_ragged tensor_representation_group",
    "Feature": "name type presence shape value_count value_counts domain int_domain float_domain "
    "string_domain bool_domain struct_domain distribution_constraints annotation deprecated "
    "lifecycle_stage sequence_metadata image_domain",
    "IntDomain": "name min max is_categorical",
    "FloatDomain": "name min max disallow_nan disallow_inf is_categorical is_embedding",
    "StringDomain": "name value is_categorical",
    "BoolDomain": "name true_value false_value",
    "StructDomain": "feature",
    "ImageDomain": "",
    "DatasetConstraints": "min_examples_count max_examples_count",
}


@dataclass
class FeatureConstraints:
    kind: int = KINDLESS
    min_fraction: float = 0.0
    min_count: int = 0
    counts: Bounds = field(default_factory=Bounds)
    """Of the values in a record, or in one step of a feature list."""
    steps: Bounds = field(default_factory=Bounds)
    range: Bounds = field(default_factory=Bounds)
    number_kind: int = KINDLESS
    """INT or FLOAT, if the values are numbers in that `range`, or texts that spell them."""
    is_categorical: bool = False
    is_flag: bool = False
    """Whether each float must be 0 or 1."""
    allows_nan: bool = True
    allows_infinity: bool = True
    texts: frozenset[bytes] | None = None
    min_domain_mass: float = 1.0


@dataclass
class Contract:
    features: dict[Key, FeatureConstraints] = field(default_factory=dict)
    ignored: set[Key] = field(default_factory=set)
    """Features that the schema lists, and says not to validate."""
    records: Bounds = field(default_factory=Bounds)
    findings: list[Finding] = field(default_factory=list)
    """What is wrong in the schema itself."""
    unchecked: list[Unchecked] = field(default_factory=list)


def read_contract(given: Any) -> Contract:
    schema = schema_message(given)
    if not schema.feature:
        raise TFRecordError("The schema lists no features.")
    reader = _Reader(schema)
    reader.add_features(schema.feature, is_list=False, is_ignored=False)
    return reader.contract


class _Reader:
    def __init__(self, schema: Any) -> None:
        limits = schema.dataset_constraints
        self.contract = Contract(records=_bounds(limits, "_examples_count"))
        domains = [*schema.string_domain, *schema.int_domain, *schema.float_domain]
        self._domains = {domain.name: domain for domain in domains}
        self._note_unknown_fields(schema, None)
        self._note_unknown_fields(limits, None)

    def add_features(self, features: Iterable[Any], *, is_list: bool, is_ignored: bool) -> None:
        for feature in features:
            stage = schema_module().LifecycleStage.Name(feature.lifecycle_stage)
            is_off = is_ignored or feature.deprecated or stage in _UNVALIDATED_STAGES
            is_struct = feature.type == schema_module().STRUCT or feature.HasField("struct_domain")
            key = Key(feature.name, is_list)
            if key in self.contract.features:
                raise TFRecordError(f"The schema lists {key.name!r} twice. Join the two entries.")
            if key == Key(SEQUENCE):
                for name in ("presence", feature.WhichOneof("shape_type")):
                    if name and feature.HasField(name):
                        self._pass_over(name, key.name)
                self._note_unknown_fields(feature.struct_domain, key.name)
                self.add_features(feature.struct_domain.feature, is_list=True, is_ignored=is_off)
            elif is_off:
                self.contract.ignored.add(key)
            elif is_struct or feature.HasField("validation_derived_source"):
                self.contract.ignored.add(key)
                self._pass_over("constraints", key.name)
            else:
                self.contract.features[key] = self._constraints(key, feature)

    def _constraints(self, key: Key, feature: Any) -> FeatureConstraints:
        self._note_unknown_fields(feature, key.name)
        type_name = schema_module().FeatureType.Name(feature.type)
        asked = FeatureConstraints(
            TYPE_NAMES.index(type_name) if type_name in TYPE_NAMES else KINDLESS,
            feature.presence.min_fraction,
            feature.presence.min_count,
        )
        self._add_counts(key, feature, asked)
        domain = getattr(feature, feature.WhichOneof("domain_info") or "", None)
        if isinstance(domain, str) and domain not in self._domains:
            self.contract.findings.append(InvalidDomain(key, domain).finding())
        elif domain is not None:
            self._add_domain(key, self._domains[domain] if feature.domain else domain, asked)
        if asked.texts is not None:
            asked.min_domain_mass = feature.distribution_constraints.min_domain_mass
        elif feature.HasField("distribution_constraints"):
            self._pass_over("distribution_constraints", key.name)
        return asked

    def _add_counts(self, key: Key, feature: Any, asked: FeatureConstraints) -> None:
        """A feature list has two levels: its steps, and the values of a step."""
        which = feature.WhichOneof("shape_type")
        levels = [_bounds(level) for level in feature.value_counts.value_count]
        if feature.HasField("value_count"):
            levels = [_bounds(feature.value_count)]
        elif feature.HasField("shape"):
            asked.min_fraction = 1.0  # As in TFDV: a record without the feature has no such shape.
            sizes = [dim.size for dim in feature.shape.dim]
            if min(sizes, default=0) >= 0:
                sizes = [*sizes[:1], math.prod(sizes[1:])] if key.is_list else [math.prod(sizes)]
                levels = [Bounds(size, size) for size in sizes]
        if len(levels) == 1 + key.is_list:
            asked.counts, asked.steps = levels[-1], levels[0] if key.is_list else Bounds()
        elif which:
            self._pass_over(which, key.name)

    def _add_domain(self, key: Key, domain: Any, asked: FeatureConstraints) -> None:
        name = domain.DESCRIPTOR.name
        if name in _KNOWN_FIELDS:
            self._note_unknown_fields(domain, key.name)
        if name not in _DOMAIN_KINDS:
            return
        if asked.kind not in _DOMAIN_KINDS[name]:
            self.contract.findings.append(InvalidDomain(key, name, asked.kind).finding())
            return
        module = schema_module()
        if isinstance(domain, module.StringDomain):
            asked.texts = _encoded(domain.value)
        elif isinstance(domain, module.IntDomain):
            asked.number_kind, asked.range = INT, _bounds(domain)
            asked.is_categorical = domain.is_categorical
        elif isinstance(domain, module.FloatDomain):
            asked.number_kind, asked.range = FLOAT, _bounds(domain)
            asked.is_categorical = domain.is_categorical
            asked.allows_nan, asked.allows_infinity = (
                not domain.disallow_nan,
                not domain.disallow_inf,
            )
        elif asked.kind == BYTES:
            spellings = (each for each in ("true_value", "false_value") if domain.HasField(each))
            asked.texts = _encoded(getattr(domain, each) for each in spellings)
        else:
            asked.number_kind, asked.range = asked.kind, Bounds(0, 1)
            asked.is_categorical, asked.is_flag = True, asked.kind == FLOAT

    def _note_unknown_fields(self, message: Any, name: str | None) -> None:
        known = _KNOWN_FIELDS[message.DESCRIPTOR.name].split()
        for descriptor, _ in message.ListFields():
            if descriptor.name not in known:
                self._pass_over(descriptor.name, name)

    def _pass_over(self, constraint: str, name: str | None) -> None:
        self.contract.unchecked.append(Unchecked(Gap.UNSUPPORTED, None, name, constraint))


def _bounds(message: Any, suffix: str = "") -> Bounds:
    names = (f"min{suffix}", f"max{suffix}")
    return Bounds(*(getattr(message, name) if message.HasField(name) else None for name in names))


def _encoded(texts: Iterable[str | bytes]) -> frozenset[bytes]:
    return frozenset(text.encode() if isinstance(text, str) else text for text in texts)
