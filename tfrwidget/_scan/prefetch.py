"""Reads and decodes the next blocks of a scan on other cores, and hands them over in order."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from .._base.arrays import Array
from .._protos.batch import Batch
from .._records.block import Block
from .cursor import Cursor, Stretch

_LONGEST_WAIT = 0.05


@dataclass
class Prefetched:
    """A stretch that has been read. `batches` is None until it is decoded."""

    stretch: Stretch
    batches: list[Batch] | None = None
    is_being_decoded: bool = False


class Prefetcher:
    """A queue of blocks. One thread reads at a time, and any number decode.

    Threads change neither where blocks are cut nor their order, and so they change no result.
    """

    def __init__(
        self,
        cursor: Cursor,
        decode: Callable[[Block, Array], list[Batch]],
        file_lock: "threading.RLock",
        block_bytes: int,
    ) -> None:
        self.block_bytes = block_bytes
        self.queue: deque[Prefetched] = deque()
        self._cursor = cursor
        self._decode = decode
        self._file_lock = file_lock
        self._changed = threading.Condition()
        self._is_reading = False
        self._do_helpers_read = False
        """Blocks are read by helpers only, since each thread's heap keeps its peak size."""
        self._helpers = self._busy_helpers = 0
        self._deadline = 0.0

    @property
    def has_more(self) -> bool:
        with self._changed:
            return bool(self.queue) or self._is_reading or self._cursor.has_more

    @property
    def is_working(self) -> bool:
        """Whether other threads have work in hand, or may yet take some."""
        return bool(self._busy_helpers) or time.perf_counter() < self._deadline

    def take_alone(self) -> Prefetched:
        """The next block, decoded, with no helpers. An interrupt loses nothing."""
        if not self.queue:
            self._cursor.read(self.block_bytes, self._keep)
        if self.queue[0].batches is None:
            self._decode_one(self.queue[0])
        return self.queue[0]

    def take_helped(self) -> Prefetched | None:
        """The next block, decoded. This thread shares the work until it is ready.

        None if there is no other, or if the helpers' time has run out meanwhile.
        """
        while True:
            with self._changed:
                if self.queue and self.queue[0].batches is not None:
                    return self.queue[0]
                if not self.has_more or not self.is_working:
                    return None
                is_late = time.perf_counter() >= self._deadline
                if is_late or not (work := self._claim()):
                    if self.is_working:
                        self._changed.wait(_LONGEST_WAIT)
                    continue
            work()

    def drop_first(self) -> None:
        with self._changed:
            self.queue.popleft()
            self._changed.notify_all()

    @contextmanager
    def helped(self, helpers: int, seconds: float) -> Iterator[None]:
        """Threads that take on work for this long. They have ended when the block does."""
        self._helpers, self._deadline = helpers, time.perf_counter() + seconds
        self._do_helpers_read = True
        threads = []
        try:
            with suppress(RuntimeError):  # Where no thread can start, this one does the work.
                for _ in range(helpers):
                    (thread := threading.Thread(target=self._help, name="tfrwidget")).start()
                    threads.append(thread)
            if not threads:
                self._leave_reads_to_the_scan()
            yield
        finally:
            with self._changed:
                self._deadline = 0.0
                self._changed.notify_all()
            for thread in threads:
                _wait_for_exit(thread)

    def _help(self) -> None:
        # Work that fails is left as it was. The scan's own thread meets the error, and raises it.
        with suppress(Exception):
            while work := self._wait_for_work():
                try:
                    work()
                finally:
                    del work  # It holds a block.
                    with self._changed:
                        self._busy_helpers -= 1
                        self._changed.notify_all()
        self._leave_reads_to_the_scan()

    def _wait_for_work(self) -> Callable[[], None] | None:
        with self._changed:
            while time.perf_counter() < self._deadline:
                if work := self._claim(is_helper=True):
                    self._busy_helpers += 1
                    return work
                self._changed.wait()
        return None

    def _claim(self, *, is_helper: bool = False) -> Callable[[], None] | None:
        """The earliest work that nobody has. A helper reads first, since reads cannot overlap."""
        # The scan's thread may hold the lock all through its step, so a helper never waits for it.
        if is_helper and self._can_read:
            if self._file_lock.acquire(blocking=False):
                self._is_reading = True
                return self._read_and_unlock
            self._leave_reads_to_the_scan()
        for item in self.queue:
            if item.batches is None and not item.is_being_decoded:
                item.is_being_decoded = True
                return partial(self._decode_one, item)
        if not is_helper and not self._do_helpers_read and self._can_read:
            self._is_reading = True
            return self._read
        return None

    def _leave_reads_to_the_scan(self) -> None:
        with self._changed:
            self._do_helpers_read = False
            self._changed.notify_all()

    @property
    def _can_read(self) -> bool:
        held = sum(item.stretch.nbytes for item in self.queue)
        ahead = self._helpers
        has_room = len(self.queue) <= ahead and held <= 1.5 * ahead * self.block_bytes
        return has_room and not self._is_reading and self._cursor.has_more

    def _read_and_unlock(self) -> None:
        try:
            self._read()
        finally:
            self._file_lock.release()

    def _read(self) -> None:
        try:
            self._cursor.read(self.block_bytes, self._keep)
        finally:
            with self._changed:
                self._is_reading = False
                self._changed.notify_all()

    def _keep(self, stretch: Stretch) -> None:
        with self._changed:
            self.queue.append(Prefetched(stretch))

    def _decode_one(self, item: Prefetched) -> None:
        try:
            item.batches = [batch for each in item.stretch.blocks for batch in self._decode(*each)]
        finally:
            with self._changed:
                item.is_being_decoded = False
                self._changed.notify_all()


def _wait_for_exit(thread: threading.Thread) -> None:
    """Before Python 3.13, `join` returns a moment early.

    glibc would give a thread that starts in that moment a new heap, and keep the old one too.
    """
    thread.join()
    for _ in range(100):
        if not os.path.exists(f"/proc/self/task/{thread.native_id}"):
            return
        time.sleep(1e-4)
