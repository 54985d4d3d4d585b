"""One run of a statement, and the expressions in it, each with its value and its origin."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from ..._codegen.snippets import Framework
from ..._faults.catalogue.pipelines import Correction
from ..tensors import Tensor, as_tensor, framework_of, is_tensor, leaves, package_of
from .evaluation import evaluate, expressions_in
from .source import SourceFile

Features = tuple[str, ...]
"""The stored features that a value was made from, the main one first."""

_OPERATOR_NAMES = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_SYNONYMS = {
    "frombuffer": "decode_raw",
    "fromstring": "decode_raw",
    "view": "reshape",
    "astype": "cast",
    "to": "cast",
    "resize_images": "resize",
    "div": "divide",
    "truediv": "divide",
    "true_divide": "divide",
    "mul": "multiply",
    "sub": "subtract",
}


class Lineage:
    """Which features each object was made from. It keeps them alive, so no id comes twice."""

    def __init__(self, stored: Collection[str]) -> None:
        self.stored = stored
        self._features: dict[int, tuple[Any, Features]] = {}

    def of(self, value: Any) -> Features:
        if isinstance(value, tuple | list) and id(value) not in self._features:
            return _joined(map(self.of, value))
        return self._features.get(id(value), (None, ()))[1]

    def note(self, value: Any, features: Features, *, is_parsed: bool = False) -> None:
        """In a dict that `is_parsed`, each key is a feature's name, even if no record has it."""
        for path, leaf in leaves(value):
            keys = [key for key in path if isinstance(key, str)]
            names = ["/".join(keys), *keys[-1:]] if keys else []
            named = [name for name in names if is_parsed or name in self.stored]
            found = tuple(named[:1]) if named and (is_parsed or not features) else features
            # Small numbers and strings are shared by unrelated code.
            if found and not isinstance(leaf, int | float | str | ModuleType | None):
                self._features.setdefault(id(leaf), (leaf, found))


class Variable(NamedTuple):
    """A tensor that a statement made, under the name that the code gives it."""

    name: str
    tensor: Tensor
    features: Features


class StatementRun:
    """Made when the statement starts, and filled in as it runs."""

    def __init__(self, source: SourceFile, node: ast.AST, names: Mapping[str, Any]) -> None:
        self.source = source
        self.node = node
        self.values: dict[ast.AST, Any] = {}
        self.tensors: dict[ast.AST, Tensor] = {}
        self.features: dict[ast.AST, Features] = {}
        self.made: list[Variable] = []
        self.failed_at: ast.AST | None = None
        self._nodes = expressions_in(node)
        evaluate(self._nodes, names, self.values, calls=False)
        self._copy_tensors()

    @property
    def line(self) -> int:
        return int(getattr(self.node, "lineno", 0))

    @property
    def text(self) -> str:
        """Of a statement with a block, such as `for`, the first line."""
        text = self.source.text(self.node)
        return (
            text.partition("\n")[0]
            if hasattr(self.node, "orelse") or hasattr(self.node, "items")
            else text
        )

    def holds(self, node: ast.AST | None) -> bool:
        """Whether the statement evaluates this once, as it does not inside a comprehension."""
        return node in self._nodes

    def expressions(self) -> Iterator["Expression"]:
        return (Expression(self, node) for node in self._nodes)

    def trace_features(self, lineage: Lineage) -> None:
        """Works out where each value known so far comes from."""
        for node in self._nodes:
            value, expression = self.values.get(node), Expression(self, node)
            self.features[node] = lineage.of(value) or self._inherited(expression, lineage)
            if value is not None and not isinstance(node, ast.Name | ast.Dict):
                lineage.note(value, self.features[node], is_parsed=expression.is_parser)

    def finish(self, names: Mapping[str, Any], lineage: Lineage, returned: Any = None) -> None:
        """`names` are the variables after the statement."""
        results = dict(self._results(names, returned))
        whole = self._nodes[-1] if self._nodes else self.node
        if isinstance(self.node, ast.Assign):
            whole = self.node.value
        if len(results) == 1 and not self._unpacks:
            self._settle(whole, next(iter(results.values())))
        evaluate(self._nodes, {}, self.values, calls=True)
        self.trace_features(lineage)
        self._copy_tensors()
        for name, value in results.items():
            lineage.note(value, self.features.get(whole, ()))
            for path, leaf in leaves(value):
                if (is_tensor(leaf) or isinstance(leaf, bytes)) and (tensor := as_tensor(leaf)):
                    label = name + "".join(f"[{part!r}]" for part in path)
                    self.made.append(Variable(label, tensor, lineage.of(leaf)))

    def _settle(self, node: ast.AST, value: Any) -> None:
        """The very objects that the statement gave, in place of any that were worked out again."""
        self.values[node] = value
        if isinstance(node, ast.Tuple | ast.List) and isinstance(value, tuple | list):
            parts = list(zip(node.elts, value, strict=True)) if len(value) == len(node.elts) else []
        elif isinstance(node, ast.Dict) and isinstance(value, dict):
            keys = (self.values.get(key) if key else None for key in node.keys)
            parts = [(v, value[k]) for k, v in zip(keys, node.values, strict=True) if k in value]
        else:
            return
        for part, item in parts:
            self._settle(part, item)

    @property
    def _unpacks(self) -> bool:
        return any(isinstance(t, ast.Tuple | ast.List) for t in getattr(self.node, "targets", ()))

    def _results(self, names: Mapping[str, Any], returned: Any) -> Iterator[tuple[str, Any]]:
        if self.failed_at:
            return
        if isinstance(self.node, ast.Return | ast.expr) and returned is not None:
            yield "return", returned
        targets = list(getattr(self.node, "targets", ()))
        if isinstance(self.node, ast.AugAssign | ast.AnnAssign):
            targets.append(self.node.target)
        for target in targets:
            for each in target.elts if isinstance(target, ast.Tuple | ast.List) else [target]:
                values: dict[ast.AST, Any] = {}
                evaluate([*expressions_in(each), each], names, values, calls=False)
                if each in values:
                    yield self.source.text(each), values[each]

    def _inherited(self, expression: "Expression", lineage: Lineage) -> Features:
        node = expression.node
        if isinstance(self.values.get(node), Mapping):
            return ()
        parts = [operand.node for operand in expression.operands]
        inherited = _joined(self.features.get(part, ()) for part in parts)
        if inherited or not isinstance(node, ast.Subscript | ast.Call):
            return inherited
        # Such as example.features.feature["label"], or record.decode("label").
        words = (self.values.get(part) for part in parts)
        return tuple(word for word in words if isinstance(word, str) and word in lineage.stored)

    def _copy_tensors(self) -> None:
        """At once, since NumPy and PyTorch code may change them in place later."""
        for node, value in self.values.items():
            if node not in self.tensors and is_tensor(value) and (tensor := as_tensor(value)):
                self.tensors[node] = tensor


class Expression(NamedTuple):
    """A part of a statement that was run. Calls and operators look alike, in every framework."""

    run: StatementRun
    node: ast.AST

    @property
    def value(self) -> Any:
        """None if it is not known."""
        return self.run.values.get(self.node)

    @property
    def tensor(self) -> Tensor | None:
        return self.run.tensors.get(self.node)

    @property
    def number(self) -> float | None:
        """The value, if it is one number."""
        tensor = self.tensor or as_tensor(self.value)
        is_one = tensor is not None and tensor.is_numeric and tensor.values.size == 1
        return tensor.values.item() if tensor and is_one else None

    @property
    def features(self) -> Features:
        return self.run.features.get(self.node, ())

    @property
    def feature(self) -> str | None:
        return next(iter(self.features), None)

    @property
    def text(self) -> str:
        return self.run.source.text(self.node)

    @property
    def atom(self) -> str:
        """The text, in brackets if an operator or a dot after it would bind too tightly."""
        is_closed = isinstance(self.node, ast.Name | ast.Call | ast.Subscript | ast.Attribute)
        return self.text if is_closed else f"({self.text})"

    @property
    def line(self) -> int:
        return int(getattr(self.node, "lineno", 0))

    @property
    def framework(self) -> Framework:
        values = [self.value, *(operand.value for operand in self.operands)]
        return next((framework_of(value) for value in values if is_tensor(value)), Framework.NUMPY)

    @property
    def operation(self) -> str:
        """TensorFlow's name for the function or operator; empty for anything else."""
        if isinstance(self.node, ast.BinOp | ast.AugAssign):
            return _OPERATOR_NAMES.get(type(self.node.op), "")
        if not isinstance(self.node, ast.Call):
            return ""
        function = self.node.func
        if package_of(called := self.run.values.get(function)) in ("keras", "tf_keras"):
            return type(called).__name__
        name = function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
        return _SYNONYMS.get(name, name)

    @property
    def is_parser(self) -> bool:
        return self.operation.startswith("parse_") and self.operation.endswith("example")

    @property
    def operands(self) -> list["Expression"]:
        """A method's object, and then the arguments; or the two sides of an operator."""
        node = self.node
        if isinstance(node, ast.Call):
            parts = [*node.args, *(keyword.value for keyword in node.keywords)]
            owner = node.func.value if isinstance(node.func, ast.Attribute) else None
            if owner and not isinstance(self.run.values.get(owner), ModuleType):
                parts.insert(0, owner)
        else:
            parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return [Expression(self.run, part) for part in parts]

    @property
    def subject(self) -> "Expression | None":
        """The operand that is worked on: the first that comes from a feature, else the first."""
        operands = self.operands
        return next((each for each in operands if each.features), next(iter(operands), None))

    def argument(self, position: int, *names: str) -> "Expression | None":
        """By its position among the operands, or by any of its keywords."""
        keywords = getattr(self.node, "keywords", [])
        for keyword in keywords:
            if keyword.arg in names:
                return Expression(self.run, keyword.value)
        positional = self.operands[: len(self.operands) - len(keywords)]
        return positional[position] if position < len(positional) else None

    def replaced(self, text: str) -> Correction:
        if isinstance(self.node, ast.AugAssign):
            target = self.operands[0].text
            text = "pass" if text == target else f"{target} = {text}"
        return self.run.source.replaced(self.node, text)

    def with_argument(self, position: int, name: str, text: str) -> Correction:
        """The call with this argument changed, or added by its keyword."""
        if given := self.argument(position, name):
            return given.replaced(text)
        start = self.text[:-1].rstrip().rstrip(",")
        return self.replaced(f"{start}{'' if start.endswith('(') else ', '}{name}={text})")


def _joined(groups: Iterable[Features]) -> Features:
    return tuple(dict.fromkeys(name for group in groups for name in group))
