"""A bounded random sample of whole records, gathered during a scan."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import GOLDEN_GAMMA, Array, splitmix64
from .._protos.batch import Batch
from .._records.block import Block, RawRecord

MOST_RECORDS = 4096
MOST_BYTES = 24 << 20
_ENOUGH_RECORDS = 1024
_ENOUGH_BYTES = 2 << 20
_DECODED_BYTES = 2 << 20


def priorities(addresses: Array) -> Array:
    """A hash of each address. The lowest make a random sample, however the scan is cut."""
    return splitmix64(addresses.astype(np.uint64) * GOLDEN_GAMMA)


class Reservoir:
    """An accumulator of the records of lowest priority, in order: any first few are random too."""

    names: frozenset[str] | None = frozenset()

    def __init__(self, most_records: int = 0, most_bytes: int = MOST_BYTES) -> None:
        self.addresses: Array = np.empty(0, np.int64)
        self.payloads: Array = np.empty(0, object)
        self.sizes: Array = np.empty(0, np.int64)
        self.cutoff = np.uint64(2**64 - 1)
        """The lowest priority for which there was no room."""
        self._most_records = most_records or MOST_RECORDS
        self._most_bytes = most_bytes

    def add(self, batch: Batch) -> None:
        if not (block := batch.block):
            return
        sizes = block.ends - block.starts
        is_drawn = (priorities(batch.addresses) < self.cutoff) & (sizes <= self._most_bytes)
        if len(drawn := np.flatnonzero(is_drawn & block.intact)):
            old = len(self.addresses)
            kept = self._admit(batch.addresses[drawn], sizes[drawn], np.empty(len(drawn), object))
            places = np.flatnonzero(kept >= old)
            new = drawn[kept[places] - old]
            spans = zip(block.starts[new].tolist(), block.ends[new].tolist(), strict=True)
            self.payloads[places] = np.fromiter((block.data[a:b] for a, b in spans), object)

    def merge(self, other: "Reservoir") -> None:
        self.cutoff = min(self.cutoff, other.cutoff)
        self._admit(other.addresses, other.sizes, other.payloads)

    def _admit(self, addresses: Array, sizes: Array, payloads: Array) -> Array:
        """Returns the positions of the records kept, counting the old ones and then the new."""
        addresses = np.concatenate([self.addresses, addresses])
        sizes = np.concatenate([self.sizes, sizes])
        drawn = priorities(addresses)
        order = np.argsort(drawn, kind="stable")
        room = np.where(np.arange(len(order)) < _ENOUGH_RECORDS, self._most_bytes, _ENOUGH_BYTES)
        fits = (np.cumsum(sizes[order]) <= room) & (drawn[order] < self.cutoff)
        count = min(self._most_records, int(np.count_nonzero(fits)))
        if count < len(order):
            self.cutoff = min(self.cutoff, drawn[order[count]])
        kept = order[:count]
        self.addresses, self.sizes = addresses[kept], sizes[kept]
        self.payloads = np.concatenate([self.payloads, payloads])[kept]
        return kept


def as_record(payload: bytes) -> RawRecord:
    return RawRecord(payload, "", 0, True)


def as_blocks(payloads: Array) -> Iterator[tuple[Array, Block]]:
    """A sample in blocks that decode quickly, each with its records' places in the sample."""
    sizes = np.fromiter(map(len, payloads), np.int64, len(payloads))
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _DECODED_BYTES)) + 1
    for places in np.split(np.arange(len(payloads)), cuts) if len(payloads) else ():
        nowhere = np.zeros(len(places), np.int64)
        yield places, Block.of(payloads[places].tolist(), nowhere, nowhere, nowhere == 0)
