"""The part of a tf.data pipeline that lists files, and side inputs that hold no records."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from ..._base.errors import TFRecordError
from .tf_internals import Node, node_of

UNCHANGING = ("cache", "snapshot", "prefetch", "with_options", "assert_cardinality")
"""They leave the elements as they are. A trace leaves them out, and so writes no cache."""
SLICING = ("take", "skip", "shard")
FLATTENING = ("flat_map", "interleave")
_HARMLESS_SOURCES = ("tensor_slice", "tensor", "range", "variant", "text_line", "matching_files")


def unconverted(function: Callable[..., Any]) -> Any:
    """For functions that AutoGraph need not rewrite, as our own."""
    return tf.autograph.experimental.do_not_convert(function)


def reads_records(node: Node) -> bool:
    """Whether its elements come from TFRecord files."""
    if node.method in ("TFRecordDataset", "records"):
        return True
    return any(map(reads_records, node.inputs)) or opens_files(node)


def opens_files(node: Node) -> bool:
    """Whether it is a `flat_map` or an `interleave` whose function opens TFRecord files."""
    if node.method not in FLATTENING or reads_records(node.inputs[0]) or not is_listable(node):
        return False
    return (inner := first_inner(node)) is not None and reads_records(inner)


def first_inner(node: Node) -> Node | None:
    """The dataset that the function makes of the first element."""
    if "inner" not in node.arguments:
        firsts = list(once_through(node.inputs[0]).take(1))
        node.arguments["inner"] = node_of(called(node, firsts[0])) if firsts else None
    inner: Node | None = node.arguments["inner"]
    return inner


def called(node: Node, element: Any) -> Any:
    function = node.functions[0].python
    return function(*element) if type(element) is tuple else function(element)


def is_listable(node: Node) -> bool:
    """Whether `once_through` can list it. A generator may advance an iterator of the user's."""
    sources = [each.method for each in node.upstream() if not each.inputs]
    return all(method in _HARMLESS_SOURCES for method in sources)


def is_shuffled(node: Node) -> bool:
    return any(each.method == "shuffle" for each in node.upstream())


def once_through(node: Node) -> Any:
    """The same elements, each once and in their own order."""
    if not node.inputs:
        return node.dataset
    source = once_through(node.inputs[0])
    is_any_slice = node.method in SLICING and is_shuffled(node)
    if node.method in (*UNCHANGING, "shuffle", "repeat") or is_any_slice:
        return source
    if node.method in (*SLICING, "batch", "unbatch"):
        return getattr(source, node.method)(**node.arguments)
    if node.method in ("map", "filter", *FLATTENING):
        method = "flat_map" if node.method in FLATTENING else node.method
        return getattr(source, method)(on_element(node.functions[0], source))
    if node.method == "zip":
        return zipped(node, [source, *map(once_through, node.inputs[1:])])
    if node.method == "concatenate":
        return source.concatenate(once_through(node.inputs[1]))
    raise TFRecordError(f"The pipeline's files cannot be listed through `{node.method}`.")


def zipped(node: Node, datasets: list[Any]) -> Any:
    return tf.data.Dataset.zip(tf.nest.pack_sequence_as(node.arguments["structure"], datasets))


def on_element(function: Callable[[Any], Any], dataset: Any) -> Any:
    """A function of one element, for a dataset that unpacks its tuples."""
    is_unpacked = type(dataset.element_spec) is tuple
    return unconverted(lambda *parts: function(parts if is_unpacked else parts[0]))


def with_inner(node: Node, use: Callable[[Node], Any]) -> Any:
    """A function of a file's element that hands the dataset which the user's makes to `use`."""
    function = node.functions[0].python
    then = unconverted(lambda dataset: use(node_of(dataset)))

    def opening(*parts: Any) -> Any:  # AutoGraph must see the user's function, as it did before.
        return then(function(*parts))

    return opening


def file_names(node: Node) -> Any:
    """The names that a TFRecordDataset, or a function that makes one, is given."""
    source = once_through(node.inputs[0])
    if node.method == "TFRecordDataset":
        flat = unconverted(
            lambda names: tf.data.Dataset.from_tensor_slices(tf.reshape(names, [-1]))
        )
        return source.flat_map(flat)
    return source.flat_map(with_inner(node, lambda inner: file_names(reader_in(inner))))


def reader_in(node: Node) -> Node:
    return next(each for each in node.upstream() if each.method == "TFRecordDataset")
