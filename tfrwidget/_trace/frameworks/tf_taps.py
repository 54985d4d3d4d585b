"""Measures the elements of a running tf.data pipeline, without a call to Python for each.

A tap puts an element's records, shapes and ranges in a queue. The queue outlives the element, so
it still tells of a record that a later stage fails on.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from ..._base.arrays import Array
from ..._schema.tensor_spec import TensorSpec
from ..statistics import Measurements
from ..tensors import Density, Path, leaves

_CAPACITY = 1 << 15


class Tap:
    """When its queue is full the pipeline waits, so it runs no further than it is asked to."""

    def __init__(self, *, has_ranges: bool = True) -> None:
        dtypes = [tf.int64, tf.int64, tf.float64]
        with tf.init_scope():  # It may be made while a dataset's function is traced.
            self._queue = tf.queue.PaddingFIFOQueue(_CAPACITY, dtypes, [[None]] * 3)
        self._has_ranges = has_ranges
        self._outputs: list[tuple[Path, str, Density, bool]] = []

    def put(self, addresses: Any, element: Any = ()) -> Any:
        """Inside a dataset's function. Gives the addresses back, once the element is measured."""
        self._outputs, shapes, ranges = [], [tf.zeros([0], tf.int64)], []
        for path, value in leaves(element):
            if isinstance(value, tf.SparseTensor):
                density, shape, values = Density.SPARSE, value.dense_shape, value.values
            elif isinstance(value, tf.RaggedTensor):
                shape = value.bounding_shape(out_type=tf.int64)
                density, values = Density.RAGGED, value.flat_values
            elif isinstance(value, tf.Tensor):
                # Else the optimiser puts the declared shape in place of the real one.
                values = tf.compat.v1.placeholder_with_default(value, None)
                density, shape = Density.DENSE, tf.shape(values, tf.int64)
            else:
                continue
            dtype = values.dtype
            has_range = self._has_ranges and (
                dtype.is_floating or dtype.is_integer or dtype.is_bool
            )
            self._outputs.append((path, dtype.name, density, has_range))
            shapes += [tf.shape(shape, tf.int64), shape]
            if has_range:
                flat = tf.reshape(tf.cast(values, tf.uint8) if dtype.is_bool else values, [-1])
                ranges.append(tf.cast([tf.reduce_min(flat, 0), tf.reduce_max(flat, 0)], tf.float64))
        # The queue pads with zeros, which must not pass for the first record.
        row = (
            addresses + 1,
            tf.concat(shapes, 0),
            tf.concat([tf.zeros([0], tf.float64), *ranges], 0),
        )
        with tf.control_dependencies([self._queue.enqueue(row)]):
            return tf.identity(addresses)

    def take(self) -> tuple[Array, list[Measurements]]:
        """All that was put since the last call: a row of addresses an element, and its outputs."""
        if not (count := int(self._queue.size())):
            return np.empty((0, 1), np.int64), []
        addresses, shapes, ranges = (each.numpy() for each in self._queue.dequeue_many(count))
        return addresses - 1, list(self._measurements(addresses - 1, shapes, ranges))

    def close(self) -> None:
        """Ends the pipeline with a CancelledError, which `ignore_errors` lets through."""
        self._queue.close(cancel_pending_enqueues=True)

    def _measurements(
        self, addresses: Array, shapes: Array, ranges: Array
    ) -> Iterator[Measurements]:
        rows, starts, column = np.arange(len(shapes)), np.zeros(len(shapes), np.int64), 0
        for path, dtype, density, has_range in self._outputs:
            ranks = shapes[rows, starts]
            axes = np.arange(ranks.max() + 1)
            places = np.minimum(starts[:, None] + axes, shapes.shape[1] - 1)
            own = np.where(axes <= ranks[:, None], shapes[rows[:, None], places], 0)
            is_even = (own == own[0]).all()
            forms, which = (own[:1], 0 * rows) if is_even else np.unique(own, False, True, axis=0)
            for at, (rank, *sizes) in enumerate(forms.tolist()):
                chosen = which.ravel() == at
                spec = TensorSpec(dtype, tuple(sizes[:rank]))
                measured = Measurements(path, spec, density, addresses[chosen])
                if has_range and spec.size:
                    lows, highs = ranges[chosen, column], ranges[chosen, column + 1]
                    is_empty = lows > highs  # A sparse tensor may have a shape and no values.
                    lows, highs = np.where(is_empty, 0, lows), np.where(is_empty, 0, highs)
                    measured = measured._replace(lows=lows, highs=highs)
                yield measured
            starts, column = starts + ranks + 1, column + 2 * has_range
