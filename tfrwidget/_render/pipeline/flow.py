"""The stages of a trace, from the files to the model, with the shapes between them."""

from ..._base.phrases import counted, shape_text
from ..._faults.catalogue.pipeline_values import range_text
from ..._faults.catalogue.pipelines import Outcome, PipelineFault
from ..._protocol.pipeline import FlowOutput, FlowStage, StageRole
from ..._schema.tensor_spec import Shape
from ..._trace.frameworks.keras_model import KerasModel
from ..._trace.stages import Stage, StageKind
from ..._trace.summary import StageOutput, TracedStage, traced_stages
from ..._trace.tracer import Tracer
from ..static.trace import declared_text, real_sizes
from .tensors import MOST_TENSORS, dtype_text

_MOST_SHAPES = 3


def role_of(stage: Stage) -> StageRole:
    if stage.kind is StageKind.READ:
        return StageRole.FILES
    if not stage.is_run and not stage.build_error:
        return StageRole.UNTRACED
    if stage.kind in (StageKind.STACK, StageKind.GROUP):
        return StageRole.BATCH
    return StageRole.PASSIVE if stage.changes_nothing else StageRole.STEP


def flow_stages(tracer: Tracer) -> list[FlowStage]:
    stages, traced = tracer.context.stages, traced_stages(tracer)
    flow = [_stage(*pair) for pair in zip(stages, traced, strict=True)]
    faults = [each.fault for each in tracer.findings if isinstance(each.fault, PipelineFault)]
    for at in {fault.stage for fault in faults if fault.stage < len(stages)}:
        if stages[at].kind is StageKind.STACK:
            before = stages.index(stages[at].inputs[0].origin)
            for output, drawn in zip(traced[before].outputs, flow[before]["outputs"], strict=False):
                sizes = zip(output.smallest or (), output.largest or (), strict=True)
                drawn["oddAxes"] = [axis for axis, (low, high) in enumerate(sizes) if low != high]
    past_the_end = [fault for fault in faults if fault.stage == len(stages)]
    if tracer.subject.model is not None or past_the_end:
        model = _model(tracer.subject.model, past_the_end, len(stages) - 1)
        if any(fault.outcome is Outcome.RAISES for fault in past_the_end):
            _mark_misfits(flow[stages.index(stages[-1].origin)]["outputs"], model["outputs"])
        flow.append(model)
    return flow


def _stage(stage: Stage, traced: TracedStage) -> FlowStage:
    role, note = role_of(stage), ""
    if role is StageRole.UNTRACED:
        note = "cannot be seen into" if traced.is_opaque else "not traced"
    elif stage.build_error:
        note = "cannot be built"
    elif role is StageRole.BATCH and traced.elements is not None:
        note = counted(traced.elements, "batch", "batches")
    return {
        "name": stage.name,
        "arguments": stage.arguments,
        "role": role,
        "inputs": list(traced.inputs),
        "outputs": list(map(_output, traced.outputs[:MOST_TENSORS])),
        "records": traced.records,
        "note": note,
    }


def _sizes(shape: Shape | None) -> list[str] | None:
    return None if shape is None else ["?" if size is None else str(size) for size in shape]


def _output(output: StageOutput) -> FlowOutput:
    shapes = [(shape_text(shape), n) for shape, n in output.shapes.items() if shape is not None]
    if len(shapes) > _MOST_SHAPES:
        shapes[_MOST_SHAPES - 1 :] = [("others", sum(n for _, n in shapes[_MOST_SHAPES - 1 :]))]
    return {
        "name": output.name,
        "dtype": dtype_text(output.dtype, output.density),
        "sizes": real_sizes(output) if output.shapes else _sizes(output.declared),
        "oddAxes": [],
        "declared": declared_text(output),
        "range": range_text(output.range) if output.range else "",
        "shapes": shapes,
    }


def _model(model: object, faults: list[PipelineFault], last: int) -> FlowStage:
    """With no model, it stands for whatever code takes the elements."""
    stage: FlowStage = {
        "name": faults[0].label if model is None else "model",
        "arguments": "",
        "role": StageRole.MODEL,
        "inputs": [last],
        "outputs": [],
        "records": None,
        "note": "",
    }
    if isinstance(model, KerasModel):
        stage["note"] = _loss_name(model.loss)
        stage["outputs"] = [
            {
                "name": each.name,
                "dtype": "",
                "sizes": _sizes(each.shape),
                "oddAxes": [],
                "declared": "",
                "range": f"ids {range_text((0, each.vocabulary - 1))}" if each.vocabulary else "",
                "shapes": [],
            }
            for each in model.inputs[:MOST_TENSORS]
        ]
    elif model is not None:
        stage["arguments"] = type(model).__name__
    return stage


def _loss_name(loss: object) -> str:
    if isinstance(loss, dict | list | tuple):
        return counted(len(loss), "loss", "losses")
    if loss is None or isinstance(loss, str):
        return loss or ""
    return str(getattr(loss, "__name__", type(loss).__name__))


def _mark_misfits(outputs: list[FlowOutput], inputs: list[FlowOutput]) -> None:
    """Keras matches its inputs by name where it can, and else by position."""
    by_name = {output["name"].rpartition(".")[2]: output for output in outputs}
    for positional, wanted in zip(outputs, inputs, strict=False):
        given = by_name.get(wanted["name"], positional)
        if given["sizes"] is None or wanted["sizes"] is None:
            continue
        # From the last axis back, so that a missing batch axis is the one that stands out.
        pairs = zip(reversed(given["sizes"]), reversed(wanted["sizes"]), strict=False)
        fitting = {back for back, pair in enumerate(pairs, 1) if pair[1] in ("?", pair[0])}
        for each, rank in ((given, len(given["sizes"])), (wanted, len(wanted["sizes"]))):
            each["oddAxes"] = [axis for axis in range(rank) if rank - axis not in fitting]
