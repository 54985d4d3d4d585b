"""A trace as plain data: its stages, and the lines of one record."""

from dataclasses import dataclass
from typing import NamedTuple

from .._base.arrays import Array
from .._faults.catalogue.pipelines import Outcome, PipelineFault
from .._schema.tensor_spec import Shape, TensorSpec
from .replay import Replay
from .stages import Stage, StageKind
from .statistics import OutputStatistics
from .tensors import Density, Path, path_text
from .tracer import Tracer

_WHOLE_TYPES = ("int", "uint", "bool")


@dataclass(frozen=True)
class StageOutput:
    """One tensor of the elements that a stage gives.

    >>> trace.stages[1].outputs[0].shapes
    {(48, 64, 3): 38, (48, 64, 4): 2}

    Attributes
    ----------
    name : str
        Its key or position in the element, such as "image" or "[0]".
    dtype : str
        Such as "float32". `density` is "dense", "sparse" or "ragged".
    declared : tuple or None
        The shape that TensorFlow knows beforehand. None is an unknown size, or an unknown rank.
    shapes : dict
        The real shapes, commonest first, and how many records gave each. At most 64 are kept;
        `smallest` and `largest` cover them all, axis by axis.
    range : tuple or None
        The least and the greatest value, of the records that hold no NaN or infinity.
    """

    name: str
    dtype: str
    density: str
    declared: Shape | None
    shapes: dict[Shape | None, int]
    smallest: tuple[int, ...] | None
    largest: tuple[int, ...] | None
    range: tuple[float, float] | None


@dataclass(frozen=True)
class TracedStage:
    """One stage of a pipeline, and what came out of it.

    >>> [(stage.label, stage.records) for stage in trace.stages]
    [('TFRecordDataset(1 file)', 40), ('map(parse)', 38), ('batch(8)', 38)]

    Attributes
    ----------
    name : str
        The method that made it, such as "map". `label` has its arguments too.
    inputs : tuple of int
        The positions of the stages that feed it.
    outputs : list
        Its tensors, each with a dtype, shapes and a range.
    records : int or None
        How many came through, in so many `elements`. None if they could not be followed here.
    failed : int
        How many records raise an error here. `fails` is also true if it could not be built.
    is_opaque : bool
        Whether this is a stage that a trace cannot see into.
    """

    name: str
    label: str
    inputs: tuple[int, ...]
    outputs: list[StageOutput]
    records: int | None
    elements: int | None
    failed: int
    fails: bool
    is_opaque: bool


class LineTensor(NamedTuple):
    """A tensor that a line made, and the stored features that it comes from."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    range: tuple[float, float] | None
    features: tuple[str, ...]
    values: Array


@dataclass(frozen=True)
class TracedLine:
    """One statement of the user's, as it ran for one record.

    >>> line = trace.lines(7)[1]
    >>> line.number, line.tensors[0].name, line.tensors[0].shape
    (11, 'image', (48, 64, 4))

    Attributes
    ----------
    stage : int
        The position of its stage.
    file : str
        Where it stands, at line `number`. `text` is its source.
    tensors : list
        What it made, each with a name, dtype, shape, range, features and values.
    error : Exception or None
        What it raised.
    """

    stage: int
    file: str
    number: int
    text: str
    tensors: list[LineTensor]
    error: Exception | None


def traced_stages(tracer: Tracer) -> list[TracedStage]:
    """As far as the pass has come."""
    stages, statistics = tracer.context.stages, tracer.context.statistics
    faults = [each.fault for each in tracer.findings if isinstance(each.fault, PipelineFault)]
    traced = []
    for at, stage in enumerate(stages):
        seen = statistics.get(stage)
        own = [f for f in faults if f.stage == at and f.outcome is not Outcome.SILENT]
        measured = statistics[stage.measured].outputs if seen else {}
        outputs = seen.outputs if seen else {}
        traced.append(
            TracedStage(
                stage.name,
                stage.label,
                tuple(map(stages.index, stage.inputs)),
                [
                    _output(stage, path, outputs.get(path), measured.get(path))
                    for path in {**outputs, **stage.declared}
                ],
                len(seen.records) if seen else None,
                seen.elements if seen else None,
                sum(len(fault.addresses) for fault in own),
                bool(own),
                stage.kind is StageKind.OPAQUE,
            )
        )
    return traced


def _output(
    stage: Stage, path: Path, seen: OutputStatistics | None, measured: OutputStatistics | None
) -> StageOutput:
    declared = stage.declared.get(path, TensorSpec("", None))
    if not seen or not seen.common:
        nothing: tuple[dict[Shape | None, int], None, None, None] = {}, None, None, None
        return StageOutput(path_text(path), declared.dtype, Density.DENSE, declared.shape, *nothing)
    shapes: dict[Shape | None, int] = {}
    for spec, count in seen.specs.counts().items():
        shapes[spec.shape] = shapes.get(spec.shape, 0) + count
    dtype = " or ".join(dict.fromkeys(spec.dtype for spec in seen.specs.forms))
    smallest, largest = (None, None) if seen.common.shape is None else (seen.smallest, seen.largest)
    ends = (measured or seen).range
    if ends and dtype.startswith(_WHOLE_TYPES):
        ends = int(ends[0]), int(ends[1])
    name, density = path_text(path), seen.density
    return StageOutput(name, dtype, density, declared.shape, shapes, smallest, largest, ends)


def traced_lines(tracer: Tracer, replay: Replay) -> list[TracedLine]:
    lines, stages = [], tracer.context.stages
    for step in replay.stages.values():
        step = replay.python_errors.get(step.stage, step)
        for run in step.runs:
            tensors = [
                LineTensor(name, each.spec.dtype, each.shape, each.range, features, each.values)
                for name, each, features in run.made
            ]
            has_failed = step.failure is not None and step.failure.run.node is run.node
            error = step.error if has_failed else None
            at = stages.index(step.stage)
            lines.append(TracedLine(at, run.source.name, run.line, run.text, tensors, error))
    return lines
