"""The values of the parts of a statement that Python's trace hook does not report.

The hook reports what Python functions return, and so all that TensorFlow computes. It is silent
about names, literals, and the C functions of NumPy and PyTorch. Those are worked out again here,
and only where that can have no side effect.
"""

import ast
import inspect
import operator
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ..._base.quiet import silenced
from ..._codegen.snippets import Framework
from ..tensors import framework_of, is_tensor, package_of

_PURE_CALLS = frozenset(
    [
        "frombuffer",
        "reshape",
        "view",
        "astype",
        "to",
        "transpose",
        "permute",
        "array",
        "asarray",
        "tensor",
        "as_tensor",
        "from_numpy",
        "copy",
        "flatten",
        "ravel",
        "squeeze",
        "unsqueeze",
        "float",
        "double",
        "half",
        "long",
        "int",
        "short",
        "byte",
        "log",
        "sqrt",
        "std",
        "mean",
        "sum",
        "max",
        "min",
        "float16",
        "float32",
        "float64",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "DataLoader",
    ]
)
_PURE_BUILTINS = (int, float, len, bytes, bytearray)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class _Unknown(Exception):
    pass


def expressions_in(node: ast.AST) -> list[ast.AST]:
    """The expressions that running a statement evaluates, operands first. No block is entered."""
    if isinstance(node, ast.AugAssign):  # `x /= 255` counts as the expression `x / 255`.
        return [*expressions_in(node.target), node.target, *expressions_in(node.value), node]
    found = []
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.stmt | ast.ExceptHandler):
                found += expressions_in(child)
    is_read = not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    return [*found, node] if isinstance(node, ast.expr) and is_read else found


def evaluate(
    nodes: list[ast.AST], names: Mapping[str, Any], values: dict[ast.AST, Any], *, calls: bool
) -> None:
    """Adds to `values` each of the nodes that can be worked out from those that are there."""
    with silenced(), np.errstate(all="ignore"):
        for node in nodes:
            if node not in values and (calls or not isinstance(node, ast.Call)):
                try:
                    values[node] = _value(node, names, values)
                except Exception:  # Unknown, or the very part at which the user's code fails.
                    continue


def _value(node: ast.AST, names: Mapping[str, Any], values: dict[ast.AST, Any]) -> Any:
    match node:
        case ast.Constant():
            return node.value
        case ast.Name():
            return names[node.id]
        case ast.Tuple():
            return tuple(values[item] for item in node.elts)
        case ast.List():
            return [values[item] for item in node.elts]
        case ast.Dict():
            return {values[k]: values[v] for k, v in zip(node.keys, node.values, strict=True) if k}
        case ast.Slice():
            return slice(*(part and values[part] for part in (node.lower, node.upper, node.step)))
        case ast.Attribute():
            return _attribute(values[node.value], node.attr)
        case ast.Subscript():
            return _item(values[node.value], values[node.slice])
        case ast.BinOp():
            return _OPERATORS[type(node.op)](_plain(values[node.left]), _plain(values[node.right]))
        case ast.UnaryOp():
            return _OPERATORS[type(node.op)](_plain(values[node.operand]))
        case ast.Call() if _is_pure(node, values[node.func]):
            keywords = {each.arg: values[each.value] for each in node.keywords if each.arg}
            return values[node.func](*(values[each] for each in node.args), **keywords)
    raise _Unknown


def _attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, ModuleType | np.dtype) or is_tensor(owner) or _is_protobuf(owner):
        return getattr(owner, name)
    is_property = inspect.isdatadescriptor(inspect.getattr_static(owner, name))
    if is_property and not isinstance(owner, tuple):  # It could do anything, but for a tuple's.
        raise _Unknown
    return getattr(owner, name)


def _item(container: Any, index: Any) -> Any:
    is_known = isinstance(container, dict | tuple | list | bytes) or _is_protobuf(container)
    if is_known and isinstance(container, Mapping) and index not in container:
        raise _Unknown  # Asking might add it.
    return (container if is_known else _plain(container))[index]


def _is_protobuf(value: Any) -> bool:
    return package_of(value) == "google" or hasattr(type(value), "DESCRIPTOR")


def _plain(value: Any) -> Any:
    """The value, if computing with it neither runs the user's code nor adds to a graph."""
    is_array = is_tensor(value) and framework_of(value) is not Framework.TENSORFLOW
    if not is_array and not isinstance(value, int | float | str | tuple | list):
        raise _Unknown
    return value


def _is_pure(call: ast.Call, function: Any) -> bool:
    if any(function is builtin for builtin in _PURE_BUILTINS):
        return True
    if any(each.arg in ("out", None) for each in call.keywords):
        return False
    owner = getattr(function, "__self__", None)
    module = str(getattr(function, "__module__", "")).partition(".")[0]
    is_library = is_tensor(owner) or module in ("numpy", "torch") or isinstance(function, np.ufunc)
    return is_library and getattr(function, "__name__", "") in _PURE_CALLS
