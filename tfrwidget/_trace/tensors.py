"""Tensors of any framework, and the nested dicts and tuples that hold them, seen as NumPy."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array
from .._codegen.snippets import Framework
from .._schema.tensor_spec import TensorSpec

Path = tuple[str | int, ...]
"""The keys and positions that lead to one tensor of an element."""

_MOST_LIST_ITEMS = 64
_PACKAGES = {"tensorflow": Framework.TENSORFLOW, "torch": Framework.PYTORCH}


class Density(StrEnum):
    DENSE = "dense"
    SPARSE = "sparse"
    RAGGED = "ragged"


class Tensor(NamedTuple):
    """A copy of a tensor, as it was at one moment."""

    spec: TensorSpec
    values: Array
    """In the tensor's shape; of a sparse or ragged tensor, its values end to end."""
    density: Density = Density.DENSE

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(size or 0 for size in self.spec.shape or ())

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "biuf"

    @property
    def is_finite(self) -> bool:
        return self.values.dtype.kind != "f" or bool(np.isfinite(self.values).all())

    @property
    def range(self) -> tuple[Any, Any] | None:
        """The least and the greatest finite value."""
        if not self.is_numeric:
            return None
        values = self.values if self.is_finite else self.values[np.isfinite(self.values)]
        return (values.min().item(), values.max().item()) if values.size else None

    @property
    def spread(self) -> float:
        return float(ends[1]) - float(ends[0]) if (ends := self.range) else 0.0


def package_of(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


def framework_of(value: object) -> Framework:
    packages = (str(cls.__module__).partition(".")[0] for cls in type(value).__mro__)
    return next((_PACKAGES[name] for name in packages if name in _PACKAGES), Framework.NUMPY)


def is_tensor(value: object) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return True
    names = {cls.__name__ for cls in type(value).__mro__}
    is_named = bool(names & {"Tensor", "SparseTensor", "RaggedTensor"})
    return is_named and framework_of(value) is not Framework.NUMPY


def leaves(element: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything in an element that is not a container."""
    if isinstance(element, Mapping) and package_of(element) != "google":
        for key, item in element.items():
            yield from leaves(item, (*path, key))
    elif isinstance(element, tuple | list) and not _is_one_value(element):
        names = getattr(element, "_fields", range(len(element)))
        for name, item in zip(names, element[:_MOST_LIST_ITEMS], strict=False):
            yield from leaves(item, (*path, name))
    else:
        yield path, element


def _is_one_value(items: tuple[Any, ...] | list[Any]) -> bool:
    """A list of plain numbers or strings is a tensor by another name."""
    kinds = set(map(type, items))
    return isinstance(items, list) and len(kinds) == 1 and kinds <= {int, float, bytes, str}


def path_text(path: Path) -> str:
    """Such as "image", "[0]" or "[0].image"."""
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(parts).removeprefix(".") or "value"


def as_tensor(value: Any, *, copy: bool = True) -> Tensor | None:
    """None for what is no tensor, number or string, and for a tensor that has no values yet."""
    if isinstance(value, bytes | str):
        return Tensor(TensorSpec("string", ()), np.array(value, object))
    if isinstance(value, list) and _is_one_value(value):
        return _from_array(np.array(value, object if isinstance(value[0], bytes | str) else None))
    if isinstance(value, bool | int | float | np.ndarray | np.generic):
        array = np.asarray(value)
        return _from_array(array.copy() if copy and array.flags.writeable else array)
    if not is_tensor(value):
        return None
    return _from_torch(value, copy) if framework_of(value) is Framework.PYTORCH else _from_tf(value)


def _from_array(array: Array) -> Tensor:
    dtype = "string" if array.dtype.kind in "OSU" else array.dtype.name
    return Tensor(TensorSpec(dtype, array.shape), array)


def _from_torch(value: Any, copy: bool) -> Tensor:
    dtype, plain = str(value.dtype).removeprefix("torch."), value.detach().cpu().to_dense()
    array = (plain.float() if dtype == "bfloat16" else plain).numpy()
    return Tensor(TensorSpec(dtype, array.shape), array.copy() if copy else array)


def _from_tf(value: Any) -> Tensor | None:
    if hasattr(value, "dense_shape"):
        density, values = Density.SPARSE, value.values
    elif hasattr(value, "flat_values"):
        density, values = Density.RAGGED, value.flat_values
    else:
        density, values = Density.DENSE, value
    if not hasattr(values, "numpy") or value.dtype.name in ("variant", "resource"):
        return None
    array = np.asarray(values.numpy(), object if value.dtype.name == "string" else None)
    if value.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if density is Density.DENSE:
        return Tensor(TensorSpec(value.dtype.name, array.shape), array)
    shape = value.dense_shape if density is Density.SPARSE else value.bounding_shape()
    return Tensor(TensorSpec(value.dtype.name, tuple(shape.numpy().tolist())), array, density)
