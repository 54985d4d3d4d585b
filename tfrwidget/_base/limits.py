"""Limits that keep a hostile or broken value from exhausting memory. docs/limits.md lists them."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import DecodeError, Failure
from .phrases import byte_size

HUGE_RECORD_BYTES = 32 << 20
"""Above this, a record is read in slower ways that make fewer copies of it."""
RECORD_BYTES = 1_000_000_000
VALUE_BYTES = 1_000_000_000
FEATURE_BYTES = 8_000_000_000
"""Of all the values of one feature in one record, such as the frames of an episode."""
PIXELS = 170_000_000
PROTOBUF_DEPTH = 64
DISTINCT_KEYS = 16_384
FILTER_CHARACTERS = 10_000
FILTER_NUMBERS = 100_000_000
"""That a filter decodes from one record. Each mention of a feature counts."""
FOLDERS = 20_000
"""Beneath a folder that is opened."""


def check_value_size(size: int) -> None:
    if size > VALUE_BYTES:
        raise DecodeError(
            f"decoded, its size is over the limit of {byte_size(VALUE_BYTES)} for one value",
            Failure.TOO_LARGE,
        )


def check_feature_size(size: int) -> None:
    if size > FEATURE_BYTES:
        raise DecodeError(
            f"decoded, its values are over the limit of {byte_size(FEATURE_BYTES)} together",
            Failure.TOO_LARGE,
        )


@contextmanager
def within_memory() -> Iterator[None]:
    """A value within the limits may still be too much for this machine, and then fails alone."""
    try:
        yield
    except MemoryError:
        raise DecodeError("there is not enough memory for this value", Failure.TOO_LARGE) from None
