"""See what is inside any TFRecord, with no schema and no TensorFlow.

>>> from tfrwidget import TFRView
>>> TFRView("train.tfrecord")
"""

import typing as _typing

from ._api.comparison import Comparison
from ._api.dataset import Dataset
from ._api.opening import open
from ._api.profile import Profile
from ._api.record import Record
from ._api.report import Report
from ._api.trace import VIEWERS as _VIEWERS
from ._api.trace import Trace
from ._api.tracing import trace
from ._api.writing import write
from ._base.errors import DataLossWarning, TFRecordError
from ._faults.finding import Finding
from ._protos.encoding import Steps

if _typing.TYPE_CHECKING:
    from ._widget.view import TFRView

__all__ = [
    "Comparison",
    "DataLossWarning",
    "Dataset",
    "Finding",
    "Profile",
    "Record",
    "Report",
    "Steps",
    "TFRView",
    "TFRecordError",
    "Trace",
    "open",
    "trace",
    "write",
]


def _view_of(shown: Trace) -> "TFRView":
    from ._widget.view import TFRView

    return TFRView(shown)


_VIEWERS.append(_view_of)

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Scripts and workers that only read are spared the import of Jupyter.
        if name == "TFRView":
            from ._widget.view import TFRView

            return TFRView
        raise AttributeError(f"module 'tfrwidget' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
