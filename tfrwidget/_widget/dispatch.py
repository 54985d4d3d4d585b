"""How a request reaches its handler, and how the handler's result or error becomes a reply."""

import math
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

import numpy as np

from .._base.errors import SourceChangedError, TFRecordError
from .._base.job import Job, run_for
from .._protocol.table import Failure
from .._protocol.view import Outcome
from .._query.expression import FilterError
from .._records.records import Address

SLICE_SECONDS = 0.08
HANDLERS: dict[str, Callable[..., object]] = {}
T = TypeVar("T")
_Handler = TypeVar("_Handler", bound=Callable[..., object])
_type_hints = cache(get_type_hints)


def handles(op: str) -> Callable[[_Handler], _Handler]:
    """Register a function that takes the ViewState, and then the request's arguments."""

    def register(handler: _Handler) -> _Handler:
        HANDLERS[op] = handler
        return handler

    return register


class Pending(Exception):
    """Raised by a handler whose slice of time ran out. The front end then asks again."""

    def __init__(self, doing: str, progress: float) -> None:
        self.doing = doing
        self.progress = progress


def advance(job: Job) -> bool:
    """Give the job one slice of time. Returns whether it is done."""
    return run_for(job, SLICE_SECONDS)


def wait_for(job: Job, doing: str) -> None:
    """Give the job one slice of time, and raise Pending if that was not enough."""
    if not advance(job):
        raise Pending(doing, job.progress)


def typed_arguments(target: Callable[..., object], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """JSON values as the types that a function's parameters, or a class's fields, declare."""
    hints = _type_hints(target)
    return {name: _typed(hints[name], value) for name, value in arguments.items()}


def _typed(declared: Any, value: Any) -> Any:
    if value is None:
        return None
    if get_origin(declared) in (Union, UnionType):
        return _typed(get_args(declared)[0], value)
    if get_origin(declared) is list:
        return [_typed(get_args(declared)[0], item) for item in value]
    if get_origin(declared) is tuple:
        return tuple(_typed(*pair) for pair in zip(get_args(declared), value, strict=True))
    if declared is Address:
        return Address(*value)
    if isinstance(declared, type) and (is_typeddict(declared) or is_dataclass(declared)):
        return declared(**typed_arguments(declared, value))
    return declared(value) if isinstance(declared, type) and issubclass(declared, Enum) else value


def filter_failure(error: FilterError) -> Failure:
    return {"text": error.reason, "span": (error.start, error.end), "suggestion": error.suggestion}


def answer(handle: Callable[[], T]) -> Outcome[T]:
    try:
        return {"result": handle()}
    except Pending as pending:
        return {"pending": {"doing": pending.doing, "progress": pending.progress}}
    except FilterError as error:
        return {"error": filter_failure(error)}
    except SourceChangedError as error:
        return {"error": {"text": error.change, "isStale": True}}
    except (TFRecordError, OSError, IndexError) as error:
        return {"error": {"text": str(error)}}
    except MemoryError:
        return {"error": {"text": "There is not enough memory to show this."}}
    except KeyboardInterrupt:
        return {"error": {"text": "The kernel was interrupted."}}
    except Exception as error:  # A request with no reply would leave its panel waiting for ever.
        return {"error": {"text": f"tfrwidget failed here: {type(error).__name__}: {error}"}}


def pack(message: Mapping[str, object]) -> tuple[dict[str, Any], list[bytes]]:
    """Strict JSON, with each bytes value moved to a buffer and replaced by `{"$": its place}`."""
    buffers: list[bytes] = []

    def convert(item: Any) -> Any:
        if isinstance(item, str):
            return str(item) if item.isascii() else item.encode(errors="replace").decode()
        if isinstance(item, dict):
            return {key: convert(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return [each if type(each) is int else convert(each) for each in item]
        if isinstance(item, bytes):
            buffers.append(item)
            return {"$": len(buffers) - 1}
        item = item.item() if isinstance(item, np.generic) else item
        return None if isinstance(item, float) and not math.isfinite(item) else item

    return convert(message), buffers
