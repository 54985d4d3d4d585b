"""One pass through a tf.data pipeline, rebuilt so that each element carries its records along.

An element of the rebuilt pipeline is a pair: the addresses of its records, and the user's element.
Each stage runs the user's own graph, and is followed by `ignore_errors`. So a record that went into
a stage and did not come out is one that fails there.
"""

import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
import tensorflow as tf

from ..._base.arrays import Array
from ..._base.cores import usable_cores
from ..._records.records import pack
from ..stages import RunPlan, Stage, StageKind, new_statistics
from .python_run import planned_blocks
from .tf_files import FLATTENING, once_through, reads_records, unconverted, with_inner
from .tf_internals import Node
from .tf_taps import Tap

_STEP_SECONDS = 0.04
_MOST_FROM_ONE = 100_000
"""Of the elements that one element expands to, which may be endless."""
_CAN_FAIL = (StageKind.MAP, StageKind.FILTER, StageKind.STACK, StageKind.GROUP, StageKind.EXPAND)
Dataset = tf.data.Dataset


class TensorFlowRun:
    """TensorFlow runs the pass in one call, on a thread. Each step takes what the taps hold."""

    def __init__(
        self, last: Stage, parts: Mapping[str, int], plan: RunPlan, state: ExitStack
    ) -> None:
        self.statistics = new_statistics(last, plan)
        self.done = False
        self._plan, self._parts = plan, parts
        self._stages = stages = list(self.statistics)
        self._outputs = {
            stage: Tap(has_ranges=stage.kind is not StageKind.STACK)
            for stage in stages
            if not stage.changes_nothing
        }
        self._completions: dict[Stage, Tap] = {}
        """Where what comes out does not show what was dealt with, as after `filter`."""
        # Work that is done ahead of a `take` would be counted, or be cut short and seem to fail.
        is_cut = any(s.name in ("take", "take_while") and self._keeps_order(s) for s in stages)
        is_cut |= any(stage.name == "zip" for stage in stages)
        self._parallel_calls = None if is_cut else 2 * usable_cores()
        ends = [s for s in stages if not any(s in other.inputs for other in stages)]
        datasets = [self._numbered(stage, stage.operation) for stage in ends]
        # An interrupted `join` takes a thread for ended, so the steps wait for a future.
        self._consuming: Future[None] = Future()
        arguments = datasets, self._consuming
        (thread := threading.Thread(target=_consume, args=arguments, daemon=True)).start()
        taps = [*self._outputs.values(), *self._completions.values()]
        self.stop = weakref.finalize(self, _stop, taps, thread, state)

    @property
    def progress(self) -> float:
        read = sum(self.statistics[s].elements for s in self._stages if s.kind is StageKind.READ)
        total = self._plan.records.estimate() if self._plan.only is None else len(self._plan.only)
        return 1.0 if self.done else min(1.0, read / max(1, total))

    def step(self) -> None:
        has_ended = bool(wait([self._consuming], _STEP_SECONDS).done)
        for stage, tap in self._outputs.items():
            statistics, (addresses, measurements) = self.statistics[stage], tap.take()
            statistics.add_elements(addresses)
            for measured in measurements:
                statistics.add(measured)
            for later in self._stages:
                if _can_fail(later) and later.inputs[0].origin is stage:
                    self.statistics[later].begin(addresses)
            if stage in self._completions:
                statistics.finish(self._completions[stage].take()[0])
            elif _can_fail(stage):
                statistics.finish(addresses)
        if has_ended:
            self.done = True
            self.stop()
            self._consuming.result()

    def _keeps_order(self, stage: Stage) -> bool:
        """Whether a position means the same in this pass as it does in the real pipeline."""
        is_repeated = stage.follows(StageKind.REPEAT) and stage.name != "take"
        return self._plan.only is None and not stage.is_shuffled and not is_repeated

    def _numbered(self, stage: Stage, node: Node) -> Any:
        """`node` is the stage's operation; inside a function that opens a file, its twin there."""
        if node.method in FLATTENING and stage.kind is StageKind.PASS:
            return self._per_file(stage, node)
        if stage.kind is StageKind.READ:
            return self._measured(stage, self._read(node))
        if stage.kind is StageKind.MERGE:
            return self._measured(stage, self._merged(stage, node))
        source = self._numbered(stage.inputs[0], node.inputs[0])
        if stage.changes_nothing:
            return source
        if stage.kind is StageKind.MAP:
            return self._mapped(stage, node, source)
        if stage.kind is StageKind.FILTER:
            source = self._filtered(stage, node, source)
        elif stage.kind is StageKind.SLICE:
            source = self._sliced(stage, node, source)
        elif stage.kind is StageKind.EXPAND:
            source = self._expanded(stage, node, source)
        else:
            source = self._batched(stage, node, source)
        return self._measured(stage, source.ignore_errors())

    def _measured(self, stage: Stage, source: Any) -> Any:
        put = self._outputs[stage].put
        return source.map(unconverted(lambda at, element: (put(at, element), element)))

    def _read(self, node: Node) -> Any:
        if node.method == "records":
            spec = tf.TensorSpec([None, 1], tf.int64), tf.TensorSpec([None], tf.string)
            plan = self._plan
            return Dataset.from_generator(lambda: _blocks(plan), output_signature=spec).unbatch()
        # A name that is no file of ours finds the first entry, and no records.
        names = tf.constant(["", *self._parts])
        firsts = [int(pack(part, np.zeros(1))[0]) for part in self._parts.values()]
        starts = tf.constant([sys.maxsize, *firsts], tf.int64)
        last = sys.maxsize - 1 if self._plan.last is None else self._plan.last
        only = self._plan.only
        last = last if only is None else int(only[-1])

        @unconverted
        def records_of(name: Any) -> Any:
            start = starts[tf.argmax(tf.cast(names == name, tf.int32))]
            count = tf.maximum(last + 1 - start, 0)
            records = tf.data.TFRecordDataset(name, node.arguments["compression_type"]).take(count)
            return Dataset.zip(Dataset.range(start, sys.maxsize).batch(1), records).ignore_errors()

        files = once_through(node.inputs[0])
        files = files.flat_map(
            unconverted(lambda n: Dataset.from_tensor_slices(tf.reshape(n, [-1])))
        )
        read = files.interleave(records_of, node.arguments.get("num_parallel_reads") or 1)
        if only is None:
            return read
        wanted = tf.constant(only)
        return read.filter(
            unconverted(lambda at, _: wanted[tf.searchsorted(wanted, at)[0]] == at[0])
        )

    def _per_file(self, stage: Stage, node: Node) -> Any:
        files = once_through(node.inputs[0])
        opening = with_inner(node, lambda inner: self._numbered(stage.inputs[0], inner))
        cycle, block = (node.arguments.get(name, 1) for name in ("cycle_length", "block_length"))
        return files.interleave(opening, cycle if cycle > 0 else None, block)

    def _merged(self, stage: Stage, node: Node) -> Any:
        branches = iter(stage.inputs)
        numbered = [
            self._numbered(next(branches), each) if reads_records(twin) else None
            for each, twin in zip(node.inputs, stage.operation.inputs, strict=True)
        ]
        if node.method != "zip":
            merged, *others = (each for each in numbered if each is not None)
            for other in others:
                merged = merged.concatenate(other)
            return merged
        nowhere = unconverted(lambda *parts: (tf.zeros([0], tf.int64), _packed(parts)))
        pairs = [
            once_through(each).map(nowhere) if pair is None else pair
            for each, pair in zip(node.inputs, numbered, strict=True)
        ]
        first = next(at for at, each in enumerate(numbered) if each is not None)
        pack_as = node.arguments["structure"]

        @unconverted
        def joined(*parts: Any) -> Any:
            return parts[first][0], tf.nest.pack_sequence_as(pack_as, [part[1] for part in parts])

        return Dataset.zip(tuple(pairs)).map(joined)

    def _mapped(self, stage: Stage, node: Node, source: Any) -> Any:
        function = node.functions[0] if node.functions else stage.function
        assert function

        @unconverted
        def mapped(addresses: Any, element: Any) -> Any:
            result = function(element)
            return self._outputs[stage].put(addresses, result), result

        # The user's Python may not be safe on threads, unless they ran it so themselves.
        is_serial = not node.arguments and any(each.calls_python for each in node.functions)
        return source.map(mapped, None if is_serial else self._parallel_calls).ignore_errors()

    def _filtered(self, stage: Stage, node: Node, source: Any) -> Any:
        completed = self._completions.setdefault(stage, Tap()).put

        @unconverted
        def keeps(addresses: Any, element: Any) -> Any:
            is_kept = node.functions[0](element)
            with (
                tf.control_dependencies([is_kept]),
                tf.control_dependencies([completed(addresses)]),
            ):
                return tf.identity(is_kept)

        return source.filter(keeps)

    def _sliced(self, stage: Stage, node: Node, source: Any) -> Any:
        if not self._keeps_order(stage):
            return source
        if node.functions:
            return source.take_while(unconverted(lambda _, element: node.functions[0](element)))
        return getattr(source, node.method)(**node.arguments)

    def _expanded(self, stage: Stage, node: Node, source: Any) -> Any:
        @unconverted
        def expand(addresses: Any, element: Any) -> Any:
            if node.functions:
                return self._checked(stage, addresses, node.functions[0](element))
            rows = Dataset.from_tensors(element).unbatch()
            if not stage.inputs[0].is_batched:
                return self._checked(stage, addresses, rows)
            self._checked(stage, addresses, rows)
            return Dataset.zip(Dataset.from_tensor_slices(addresses).repeat().batch(1), rows)

        return source.flat_map(expand)

    def _checked(self, stage: Stage, addresses: Any, elements: Any) -> Any:
        """Runs through the elements first, since there may be none for a sound reason too."""
        elements = elements.take(_MOST_FROM_ONE)
        with tf.control_dependencies([elements.reduce(0, unconverted(lambda count, _: count))]):
            addresses = self._completions.setdefault(stage, Tap()).put(addresses)
        return Dataset.zip(Dataset.from_tensors(addresses).repeat(), elements)

    def _batched(self, stage: Stage, node: Node, source: Any) -> Any:
        is_alone = self._plan.only is not None
        arguments = dict(node.arguments)
        if node.method == "window":
            windows = source.window(**arguments | ({"size": 1, "shift": 1} if is_alone else {}))
            return windows.map(unconverted(lambda at, element: (_joined(at), element)))
        # A pipeline that repeats has no short last batch, and a fixed size allows none.
        is_filled = arguments.get("drop_remainder") if is_alone else stage.follows(StageKind.REPEAT)

        @unconverted
        def reduce(key: Any, window: Any) -> Any:
            addresses = _joined(window.map(unconverted(lambda at, _: at)))
            elements = window.map(unconverted(lambda _, element: element))
            if node.functions:
                return self._checked(stage, addresses, node.functions[1]((key, elements)))
            if is_filled:
                elements = elements.repeat().take(stage.batch_size)
            batches = getattr(elements, node.method)(**arguments)
            if arguments.get("drop_remainder"):
                return self._checked(stage, addresses, batches)
            return Dataset.zip(Dataset.from_tensors(addresses), batches)

        key: Callable[[Any], Any] = node.functions[0] if node.functions else _one_key
        size: Callable[[Any], Any] = lambda _: tf.constant(stage.batch_size, tf.int64)  # noqa: E731
        size = node.functions[2] if node.functions else size
        return source.group_by_window(
            unconverted(lambda _, element: key(element)),
            reduce,
            window_size_func=unconverted(
                lambda k: tf.constant(1, tf.int64) if is_alone else size(k)
            ),
        )


def _can_fail(stage: Stage) -> bool:
    return stage.kind in _CAN_FAIL and stage.name != "window"


def _one_key(element: Any) -> Any:
    return tf.constant(0, tf.int64)


def _packed(parts: tuple[Any, ...]) -> Any:
    return parts[0] if len(parts) == 1 else parts


def _joined(addresses: Any) -> Any:
    """A dataset of vectors as one vector."""
    return addresses.unbatch().batch(1 << 16).take(1).get_single_element()


def _blocks(plan: RunPlan) -> Iterator[tuple[Array, Array]]:
    for addresses, payloads in planned_blocks(plan):
        yield addresses[:, None], np.fromiter(payloads, object)


def _consume(datasets: list[Any], outcome: Future[None]) -> None:
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    try:
        with suppress(tf.errors.CancelledError):
            for dataset in datasets:
                dataset.with_options(options).reduce(0, unconverted(lambda state, _: state))
    except Exception as error:
        outcome.set_exception(error)
    else:
        outcome.set_result(None)


def _stop(taps: list[Tap], thread: threading.Thread, state: ExitStack) -> None:
    for tap in taps:
        tap.close()
    thread.join()
    state.close()
