"""One stage of a trace, for a record and perhaps a second one to hold it against."""

from dataclasses import dataclass
from functools import cached_property

from ..._faults.catalogue.pipelines import Outcome, PipelineFault
from ..._protocol.cells import Cell
from ..._protocol.pipeline import (
    Fate,
    LargePicture,
    NamedTensors,
    SourceBlock,
    StageGlimpse,
    StageRole,
    TensorView,
)
from ..._protos.parsed import Parsed
from ..._records.records import unpack
from ..._schema.feature_type import Role
from ..._trace.causes.context import TraceContext
from ..._trace.lines.expressions import Variable
from ..._trace.replay import Replay, StageReplay
from ..._trace.stages import Stage
from ..order import in_display_order
from .flow import role_of
from .source import SourceListing
from .tensors import MOST_TENSORS, THUMBNAIL_SIDE, side_by_side, stored_view, tensor_view

_LARGE_SIDE = 384


@dataclass
class StagePanel:
    """`position` is the stage's; one past the last is the model. The record in question is last."""

    context: TraceContext
    position: int
    replays: list[Replay]
    fault: PipelineFault | None

    @property
    def _is_model(self) -> bool:
        return self.position == len(self.context.stages)

    @property
    def _is_at_fault(self) -> bool:
        return self.fault is not None and self.fault.stage == self.position

    @property
    def _feature(self) -> str | None:
        return self.fault.feature if self.fault else None

    @cached_property
    def _stage(self) -> Stage:
        return self.context.stages[min(self.position, len(self.context.stages) - 1)]

    @cached_property
    def source_stage(self) -> Stage | None:
        """The nearest stage, this one included, in which a line of the user's ran."""
        for stage in reversed(list(self._stage.upstream())):
            if any(step and step.runs for step in self._steps(stage)):
                return stage
        return None

    @cached_property
    def output_stage(self) -> Stage:
        """The one before, if this one gives nothing, or only a batch of copies of the record."""
        stage = self._stage.origin
        gives_nothing = not any(_outputs(replay, stage) for replay in self.replays)
        if (
            stage.inputs
            and not self._is_model
            and (role_of(stage) is StageRole.BATCH or gives_nothing)
        ):
            return stage.inputs[0].origin
        return stage

    def fate(self, replay: Replay) -> Fate:
        fault = self.fault
        if replay.failed:
            return Fate.FAILS
        if fault and (not len(fault.addresses) or replay.address in fault.addresses):
            if fault.outcome is Outcome.SILENT:
                return Fate.WRONG if replay.element is not None else Fate.DROPPED
            return Fate.FAILS
        if replay.element is None and any(step.is_dropped for step in replay.stages.values()):
            return Fate.DROPPED
        return Fate.PASSES if fault else Fate.UNJUDGED

    def blocks(self) -> list[SourceBlock]:
        steps = self._steps(self.source_stage or self._stage)
        return SourceListing(self.context, steps, self.fault, self._is_at_fault).blocks()

    def outputs(self) -> list[NamedTensors]:
        stage, schema = self.output_stage, self.context.schema
        if role_of(stage) is not StageRole.FILES:
            variables = [{each.name: each for each in _outputs(r, stage)} for r in self.replays]
            return side_by_side(self.context, variables, stage.is_batched, self._feature)
        keys = in_display_order(schema, schema.keys())
        keys = sorted(keys, key=lambda key: key.name != self._feature)[:MOST_TENSORS]
        records = list(map(self._parsed, self.replays))
        return [
            {
                "name": key.name,
                "views": [stored_view(schema, key, r, THUMBNAIL_SIDE) for r in records],
            }
            for key in keys
        ]

    def notes(self) -> list[str]:
        notes, source = [], self.source_stage
        if self.output_stage.is_batched or (source and source.is_batched):
            notes.append("Each batch here is made of copies of its record.")
        if source and any(source in replay.python_errors for replay in self.replays):
            notes.append("This function runs as a graph. In Python, it stops at the error shown.")
        if self._stage.function and role_of(self._stage) is StageRole.STEP:
            steps = list(filter(None, self._steps(self._stage)))
            if self.replays and not steps:
                notes.append(f"No record shown here gets as far as {self._stage.label}.")
            elif steps and source is not self._stage:
                notes.append(f"{self._stage.label} runs no code of yours whose source is known.")
        return notes

    def pictures(self) -> list[LargePicture]:
        """The picture that comes out beside the stored one; if none does, each stored one."""
        blamed = self.context.feature_type(self._feature)
        is_picture = blamed is not None and blamed.role in (Role.PICTURE, Role.MASK)
        if self._is_at_fault and self._feature and not is_picture:
            return []  # They would only distract.
        shown = self._picture_from(self.replays[-1], self.output_stage, _LARGE_SIDE)
        if not shown or (len(self.replays) > 1 and self.fate(self.replays[-1]) is Fate.FAILS):
            return [
                {
                    "title": f"record {self.context.number(replay.address):,}, as stored",
                    "view": view,
                }
                for replay in self.replays
                if (view := self._stored_picture(replay, self._feature, _LARGE_SIDE))
            ]
        feature, view = shown
        is_final = self.output_stage.measured is self.context.pipeline.last.measured
        title = "as the model gets it" if is_final else f"after {self.output_stage.label}"
        stored = self._stored_picture(self.replays[-1], feature, _LARGE_SIDE)
        before: list[LargePicture] = [{"title": "as stored", "view": stored}] if stored else []
        return [*before, {"title": title, "view": view}]

    def glimpses(self) -> list[StageGlimpse]:
        """All are of one record: that in question, unless the other gets further."""
        replay = max(reversed(self.replays), key=lambda each: each.failed is None)
        return [self._glimpse(replay, stage) for stage in self.context.stages]

    def _glimpse(self, replay: Replay, stage: Stage) -> StageGlimpse:
        picture: Cell | None = None
        if role_of(stage) is StageRole.FILES:
            view = self._stored_picture(replay, self._feature, THUMBNAIL_SIDE)
            picture = view["cell"] if view else None
        elif not stage.changes_nothing and (shown := self._picture_from(replay, stage)):
            picture = shown[1]["cell"]
        outputs = _outputs(replay, stage)[:MOST_TENSORS]
        features = [(each.name, each.features[0]) for each in outputs if each.features]
        return {"picture": picture, "features": features}

    def _steps(self, stage: Stage) -> list[StageReplay | None]:
        return [each.python_errors.get(stage) or each.stages.get(stage) for each in self.replays]

    def _parsed(self, replay: Replay) -> Parsed:
        return self.context.schema.parse_to_show(self.context.records.fetch(unpack(replay.address)))

    def _picture_from(
        self, replay: Replay, stage: Stage, side: int = THUMBNAIL_SIDE
    ) -> tuple[str | None, TensorView] | None:
        """The output that is drawn as a picture, and its feature. That at fault comes first."""
        planes = [each for each in _outputs(replay, stage) if each.tensor.values.ndim > 1]
        planes.sort(key=lambda each: (self._feature not in each.features, -each.tensor.values.size))
        for each in planes[:MOST_TENSORS]:
            view = tensor_view(self.context, each, stage.is_batched, side)
            if view["cell"]["type"] == "picture":
                return next(iter(each.features), None), view
        return None

    def _stored_picture(self, replay: Replay, feature: str | None, side: int) -> TensorView | None:
        """Of this feature if that is drawn as a picture, else of the first picture there is."""
        schema, record = self.context.schema, self._parsed(replay)
        ordered = in_display_order(schema, schema.keys())
        keys = [key for key in ordered if schema.reading(key).role == Role.PICTURE]
        for key in [*filter(None, [self.context.key(feature)]), *keys[:1]]:
            view = stored_view(schema, key, record, side)
            if view and (cell := view["cell"])["type"] == "picture":
                # Boxes would make it differ from what the pipeline gives.
                view["cell"] = {"type": "picture", "image": cell["image"], "aspect": cell["aspect"]}
                return view
        return None


def _outputs(replay: Replay, stage: Stage) -> list[Variable]:
    return list(replay.stages[stage].outputs.values()) if stage in replay.stages else []
