"""Why records cannot be put in one batch."""

import numpy as np

from ..._base.arrays import Array
from ..._base.phrases import when
from ..._codegen.snippets import Framework
from ..._faults.catalogue.pipeline_errors import StillSparse
from ..._faults.catalogue.pipelines import Difference, Outcome, PipelineFault
from ..._faults.catalogue.reader_shapes import PadTooSmall, Remedy, VaryingSize
from ..._faults.catalogue.readers import Amount, Operation
from ..._stats.groups import union
from ..replay import Replay
from ..stages import Stage
from ..statistics import OutputStatistics
from ..tensors import Density, Path, path_text
from .context import Cause, TraceContext
from .decoding import is_picture, picture_mismatch


def stacking_faults(
    context: TraceContext, stage: Stage, earlier: list[PipelineFault]
) -> list[PipelineFault]:
    """A fault for each set of records whose shape is not the commonest one."""
    if not stage.is_run:
        return []
    before, seen = context.statistics[stage.inputs[0]], context.statistics[stage]
    # In a fixed order, unequal shapes may never meet. In a random one, they will some day.
    if not len(seen.unfinished) and not (stage.is_shuffled and stage.batch_size > 1):
        return []
    found: list[PipelineFault] = []
    for path, output in before.outputs.items():
        if len(output.specs.forms) < 2 or output.density is not Density.DENSE:
            continue
        usual = next(iter(output.specs.ranked().values()))
        odd = np.setdiff1d(output.specs.addresses, usual.addresses)
        odd = odd if len(odd) else output.specs.addresses
        known = union(fault.addresses for fault in [*earlier, *found])
        if len(np.setdiff1d(odd, known)):
            found.append(_stacking_fault(context, stage, path, output, odd, usual.first))
    return found


def _stacking_fault(
    context: TraceContext,
    stage: Stage,
    path: Path,
    output: OutputStatistics,
    odd: Array,
    usual: int,
) -> PipelineFault:
    replay, (wanted, found) = context.replay(int(odd[0])), list(output.specs.ranked())[:2]
    variable = (
        replay.stages[stage.inputs[0]].outputs.get(path)
        if stage.inputs[0] in replay.stages
        else None
    )
    feature = next(iter(variable.features), None) if variable else None
    maker, cause = replay.maker(variable) if variable else None, None
    if variable and variable.tensor.spec != wanted:
        found = variable.tensor.spec
    if found.shape and wanted.shape and is_picture(context, replay, feature):
        shapes = (tuple(size or 0 for size in spec.shape or ()) for spec in (found, wanted))
        cause = picture_mismatch(replay, maker, *shapes, feature=feature, is_everywhere=False)
    if not cause:
        has_one_rank = output.common is not None and output.common.shape is not None
        is_tensorflow = context.pipeline.framework is Framework.TENSORFLOW
        padded = f".padded_batch({stage.batch_size})" if is_tensorflow and has_one_rank else ""
        sizes = sorted(Amount(spec.size or 0, str(spec)) for spec in output.specs.forms)
        is_exact = not output.specs.others
        varying = VaryingSize(
            sizes[0], sizes[-1], is_exact, Operation.BATCH, Remedy.PAD, snippet=padded
        )
        cause = Cause(varying, (), feature)
        if not is_tensorflow and maker and maker.tensor and has_one_rank and output.largest:
            cause = cause._replace(
                corrections=(maker.replaced(_padded(maker.atom, maker.framework, output)),)
            )
    fault = context.located(cause, Outcome.RAISES, stage, None, addresses=odd, usual_address=usual)
    fault.entered = len(context.statistics[stage.inputs[0]].records)
    numbers = context.number(int(odd[0])), context.number(usual)
    fault.difference = Difference(path_text(path), found, wanted, *numbers)
    return fault


def _padded(source: str, framework: Framework, output: OutputStatistics) -> str:
    sizes = f"zip({list(output.largest)}, {source}.shape)"
    padded = f"np.pad({source}, [(0, most - size) for most, size in {sizes}])"
    return f"torch.from_numpy({padded})" if framework is Framework.PYTORCH else padded


def grouping_cause(context: TraceContext, replay: Replay, stage: Stage) -> Cause | None:
    """Why a padded batch fails even for one record."""
    pads = stage.name in ("padded_batch", "bucket_by_sequence_length")
    if not pads or stage.inputs[0] not in replay.stages:
        return None
    before = context.statistics[stage.inputs[0]].outputs
    for path, variable in replay.stages[stage.inputs[0]].outputs.items():
        feature = next(iter(variable.features), None)
        if variable.tensor.density is Density.SPARSE:
            maker = replay.maker(variable)
            corrected = maker and maker.replaced(f"tf.sparse.to_dense({maker.text})")
            return Cause(StillSparse(stage.name), (corrected,), feature)
        padded = (stage.declared[path].shape or ())[1:] if path in stage.declared else ()
        for size, own, largest in zip(
            padded, variable.tensor.shape, before[path].largest, strict=False
        ):
            if size is not None and own > size:
                to_longest = when(stage.batch_size, f".padded_batch({stage.batch_size})")
                return Cause(PadTooSmall(size, largest, snippet=to_longest), (), feature)
    return None
