"""The exception and the warning that reading can give."""

from enum import Enum, auto


class TFRecordError(ValueError):
    """A source holds nothing like a TFRecord, or a value cannot be read as asked.

    >>> tfrwidget.open("weights.npy")
    TFRecordError: weights.npy is a NumPy array file, not a TFRecord. ...
    """


class Failure(Enum):
    """Why a value cannot be decoded."""

    CUT = auto()
    """It is the start of a valid value."""
    INVALID = auto()
    """It is of the expected kind, but damaged."""
    WRONG_FORMAT = auto()
    """It is not of the expected kind at all."""
    WRONG_SIZE = auto()
    """Its values do not fill the dtype or the shape."""
    TOO_LARGE = auto()
    UNSUPPORTED = auto()
    """It may well be valid, but tfrwidget has no decoder for it."""


class DecodeError(TFRecordError):
    """One value cannot be decoded. The message is for people, and `reason` is for code."""

    def __init__(self, message: str, reason: Failure = Failure.INVALID) -> None:
        super().__init__(message)
        self.reason = reason


class DataLossWarning(UserWarning):
    """A file is cut or damaged. Every readable record is still served.

    >>> warnings.simplefilter("error", tfrwidget.DataLossWarning)  # stop at damage instead
    """


class SourceChangedError(TFRecordError):
    """A file is no longer the one that was opened, so its offsets mean nothing."""

    def __init__(self, change: str) -> None:
        super().__init__(change)
        self.change = change

    def __str__(self) -> str:
        return f"{self.change} Open it again."
