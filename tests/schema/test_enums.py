"""The source names a kind by its enum, so that a misspelt one cannot pass unnoticed."""

import ast
from pathlib import Path

import tfrwidget
from tfrwidget._protos.parsed import StoredKind
from tfrwidget._schema.feature_type import Format, Kind, Role

VALUES = {
    "kind": {*Kind, *StoredKind},
    "role": {*Role},
    "format": {*Format},
    "stored": {*StoredKind},
}


def literal_comparisons(source):
    """The lines where an attribute such as `.kind` is compared with one of its values as text."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Attribute):
            values = VALUES.get(node.left.attr, set()) - {""}
            parts = getattr(node.comparators[0], "elts", node.comparators)
            if any(isinstance(part, ast.Constant) and part.value in values for part in parts):
                yield node.lineno


def test_no_kind_is_compared_with_a_string():
    assert list(literal_comparisons('a.kind == Kind.RAW\nb.role in ("mask", "x")')) == [2]
    paths = Path(tfrwidget.__file__).parent.rglob("*.py")
    assert [f"{p}:{n}" for p in paths for n in literal_comparisons(p.read_text("utf-8"))] == []
