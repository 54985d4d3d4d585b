"""Errors of py_func and numpy_function."""

from collections.abc import Iterator
from contextlib import suppress

from ..._base.errors import TFRecordError
from ..._base.phrases import counted
from ..._faults.catalogue.readers import Operation, PyFuncOutputs, WrongDtype
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._protos.parsed import Key
from ..._schema.describe import column_shape
from ..._schema.feature_type import Kind
from ..._schema.kinds.pickled import opcodes
from .context import LIKELY, Answers, ExplainContext, cause
from .decoders import dtype_named

_TUPLES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


def _array_shapes(context: ExplainContext, key: Key) -> Iterator[tuple[int, ...]]:
    """Of the arrays that a Python function would get from the feature."""
    if context.feature_type(key).kind == Kind.PICKLE:
        for item in context.sampled(key):
            with suppress(TFRecordError):
                yield from _pickled_shapes(item)
    elif context.schema.knows(key):
        yield from (header.shape for header in context.features[key].headers.forms if header.shape)
        yield tuple(high for _, high in column_shape(context.schema, key))


def _pickled_shapes(data: bytes) -> Iterator[tuple[int, ...]]:
    """NumPy pickles a shape as ints that a TUPLE opcode gathers."""
    found = opcodes(data, 200)
    for at, (name, _) in enumerate(found):
        sizes = tuple(size for _, size in found[at - _TUPLES.get(name, 0) : at])
        if sizes and all(type(size) is int for size in sizes):
            yield sizes


def too_many_outputs(context: ExplainContext, have: int, asked: int) -> Answers:
    for key in context.features:
        if shape := next((s for s in _array_shapes(context, key) if s[:1] == (have,)), None):
            fault = PyFuncOutputs(shape, asked, key=key, snippet=context.decoding_line(key))
            yield cause(LIKELY + len(shape), fault)
    yield RuledOut(Reason.NO_SUCH_ROWS, counted(have, "row"))


def output_dtype(context: ExplainContext, found: str, dtype: str) -> Answers:
    found, dtype = dtype_named(found), dtype_named(dtype)
    line = f"return array.astype(np.{dtype})"
    for key, _ in context.bytes_features():
        if context.feature_type(key).dtype == found:
            yield cause(
                LIKELY, WrongDtype(found, True, dtype, Operation.PY_FUNC, key=key, snippet=line)
            )
    yield RuledOut(Reason.FUNCTION_MAKES_DTYPE, found, line)
