"""An error message held against the data: what in these files causes it."""

from .explanation import Explanation
from .symptoms import error_text

__all__ = ["Explanation", "error_text"]
