"""A Keras model, asked what it takes and tried on a batch, and left as it was."""

import sys
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from ..._base.quiet import silenced
from ..._schema.tensor_spec import Shape
from ..tensors import Path, leaves

_PACKAGES = ("keras", "tf_keras")


class LossKind(Enum):
    SPARSE = auto()
    CATEGORICAL = auto()
    BINARY = auto()
    OTHER = auto()


class ModelInput(NamedTuple):
    name: str
    shape: Shape
    vocabulary: int
    """The size of an Embedding that takes it directly; else 0."""
    scale: float
    """The factor of a Rescaling that takes it directly; else 1."""


class Target(NamedTuple):
    """One of the model's outputs, held against its labels."""

    path: Path
    """Of the labels in the element."""
    predicted: tuple[int, ...]
    loss: str
    kind: LossKind
    ignored: int | None
    error: Exception | None


def _package(value: object) -> str | None:
    modules = (cls.__module__.partition(".")[0] for cls in type(value).__mro__)
    return next((name for name in modules if name in _PACKAGES), None)


def is_keras_model(value: object) -> bool:
    return _package(value) is not None and hasattr(type(value), "fit")


class KerasModel:
    def __init__(self, model: Any, *, needs_targets: bool = True) -> None:
        self.loss = getattr(model, "loss", None) if needs_targets else None
        self._keras = sys.modules[_package(model) or "keras"]
        self._has_own_step = type(model).train_step.__module__.partition(".")[0] not in _PACKAGES
        self._model = model

    @property
    def takes_pairs(self) -> bool:
        """Whether `fit` needs targets. A `train_step` of the user's may take anything."""
        return bool(self.loss) and not self._has_own_step

    @property
    def needs_ranks(self) -> bool:
        """Whether `fit` refuses a tensor of unknown rank, as it does from Keras 3 on."""
        return hasattr(self._keras, "ops")

    @property
    def is_standard(self) -> bool:
        return not self._has_own_step

    @property
    def inputs(self) -> list[ModelInput]:
        """Empty for a model that declares none, as a subclass does not."""
        try:
            tensors = list(self._model.inputs or ())
        except (AttributeError, ValueError):
            return []
        layers = [each for each in self._model.layers if type(each).__name__ != "InputLayer"]
        found = []
        for tensor in tensors:
            is_chain = type(self._model).__name__ == "Sequential"
            takers = layers[:1] if is_chain else [each for each in layers if _takes(each, tensor)]
            sizes = [each.input_dim for each in takers if type(each).__name__ == "Embedding"]
            scales = [each.scale for each in takers if type(each).__name__ == "Rescaling"]
            scale = float(np.max(scales[0])) if scales else 1.0
            found.append(ModelInput(tensor.name, tuple(tensor.shape), min(sizes, default=0), scale))
        return found

    @property
    def rescales(self) -> bool:
        """Whether any layer scales pixels, so that the pipeline need not."""
        layers, names = list(self._model.layers), set()
        for layer in layers:
            layers += getattr(layer, "layers", ())
            names.add(type(layer).__name__)
        return bool(names & {"Rescaling", "Normalization"})

    def predict(self, inputs: Any) -> Any:
        """A call would build a model that is not built, so a new one is made from its config."""
        model = self._model
        if not model.built:
            try:
                model = type(model).from_config(model.get_config())
            except Exception:
                return None
        kept = [(variable, variable.numpy()) for variable in model.non_trainable_variables]
        try:
            with silenced():
                return model(inputs, training=False)
        finally:
            for variable, value in kept:
                variable.assign(value)

    def targets(self, labels: Any, predictions: Any) -> Iterator[Target]:
        outputs, given = list(leaves(predictions)), dict(leaves(labels))
        names = getattr(self._model, "output_names", None) or [None] * len(outputs)
        for at, ((path, predicted), name) in enumerate(zip(outputs, names, strict=False)):
            own = next((each for each in (path, (name,), (at,), ()) if each in given), None)
            loss = self.loss
            if isinstance(loss, Mapping):
                loss = loss.get(path[0] if path else name, loss.get(name))
            elif isinstance(loss, list | tuple):
                loss = loss[min(at, len(loss) - 1)]
            if own is not None and loss:
                yield self._target((1, *own), given[own], predicted, self._keras.losses.get(loss))

    def _target(self, path: Path, labels: Any, predicted: Any, loss: Any) -> Target:
        name = str(getattr(loss, "__name__", type(loss).__name__))
        word = name.lower().replace("_", "")
        is_entropy = word.endswith("crossentropy")
        kinds = (kind for kind in LossKind if is_entropy and word.startswith(kind.name.lower()))
        config = loss.get_config() if hasattr(loss, "get_config") else {}
        if len(labels.shape) == 1 and tuple(predicted.shape[1:]) == (1,):  # As `fit` does.
            labels = labels[:, None]
        try:
            error = None
            loss(labels, predicted)
        except Exception as raised:
            error = raised
        kind, ignored = next(kinds, LossKind.OTHER), config.get("ignore_class")
        return Target(path, tuple(predicted.shape), name, kind, ignored, error)


def _takes(layer: Any, tensor: Any) -> bool:
    try:
        return layer.input is tensor
    except (AttributeError, ValueError):
        return False
