"""The decorators that add a detector to `diagnose`."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .._protos.parsed import Key
from .._schema.schema import Schema
from .catalogue.fault import Fault
from .context import CheckContext
from .probe import Probe

Detector = Callable[[CheckContext], Iterable[Fault]]
ColumnPlanner = Callable[[Schema, Key], Iterable[Probe]]
DatasetPlanner = Callable[[Schema], Iterable[Probe]]
_D = TypeVar("_D", bound=Detector)
_C = TypeVar("_C", bound=ColumnPlanner)
_P = TypeVar("_P", bound=DatasetPlanner)

DETECTORS: list[Detector] = []
COLUMN_PLANNERS: list[ColumnPlanner] = []
DATASET_PLANNERS: list[DatasetPlanner] = []


def detector(function: _D) -> _D:
    """Marks a function that finds faults in the profile, the schema or the list of files."""
    DETECTORS.append(function)
    return function


def column_probes(function: _C) -> _C:
    """Marks a function that gives the probes, if any, that are to look at one column's values."""
    COLUMN_PLANNERS.append(function)
    return function


def dataset_probes(function: _P) -> _P:
    """Marks a function that gives probes of several columns together, for a set of Examples."""
    DATASET_PLANNERS.append(function)
    return function
