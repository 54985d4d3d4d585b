"""A parse spec: reading one, and finding the records that a parser would fail with it."""

from .check import SpecCheck
from .parse_spec import Spec
from .parser_rules import failing_keys
from .reader import looks_like_spec, read_spec

__all__ = ["Spec", "SpecCheck", "failing_keys", "looks_like_spec", "read_spec"]
