"""When a parser fails on a feature. Every way of checking goes through these tests."""

from ..._faults.catalogue.spec_records import cell_count, cell_kind
from ..._protos.batch import KINDLESS, kind_code
from ..._protos.parsed import Key, Parsed
from .parse_spec import FeatureSpec, Spec
from .partitions import partition_fault


def is_wrong_kind(kind: int, entry: FeatureSpec) -> bool:
    """An empty list has a kind too."""
    return entry.kind is not None and kind not in (KINDLESS, entry.kind)


def is_wrongly_kindless(kind: int, entry: FeatureSpec) -> bool:
    if kind != KINDLESS:
        return False
    # The Example parser takes no kind for no key; the SequenceExample parser, for no values.
    return is_wrong_count(0, entry) if entry.in_sequence else not entry.is_optional


def is_wrong_count(count: int, entry: FeatureSpec) -> bool:
    if (size := entry.size) is None:
        return False
    return count % size != 0 if entry.is_multiple else count != size


def failing_keys(spec: Spec, parsed: Parsed) -> dict[Key, str]:
    """A short reason for each feature of one record that fails, in the branch that fits it best."""
    failing = {entry: reason for entry in spec.features if (reason := _reason(entry, parsed))}
    branches = [each.features for each in spec.alternatives] or [frozenset(failing)]
    best = min(branches, key=lambda features: len(features & failing.keys()))
    reasons = {entry.key: reason for entry, reason in failing.items() if entry in best}
    for constraint in spec.constraints:
        if reasons.keys() & constraint.keys:
            continue
        if (fault := partition_fault(constraint, parsed)) and fault.is_fatal:
            reasons[constraint.values] = str(fault.error)
    return reasons


def _reason(entry: FeatureSpec, parsed: Parsed) -> str:
    if entry.key not in parsed:
        return "" if entry.is_optional else "missing"
    for number, values in enumerate(parsed.steps(entry.key)):
        step, kind = number if entry.key.is_list else None, kind_code(values)
        if is_wrongly_kindless(kind, entry) or is_wrong_kind(kind, entry):
            return cell_kind(step, kind, entry.kind or KINDLESS)
        if values is not None and is_wrong_count(len(values), entry):
            return cell_count(step, len(values), entry.size or 0, entry.is_multiple)
    return ""
