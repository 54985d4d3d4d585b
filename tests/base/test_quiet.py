"""The package changes no state of the process."""

import logging
import os
import random
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
from PIL import Image, ImageFile

import tfrwidget
from tests.support.files import encoded, picture, write
from tfrwidget._base.quiet import silenced


def test_only_the_thread_inside_is_silenced_and_nothing_stays():
    entered, may_leave = threading.Event(), threading.Event()

    def work():
        with silenced():
            entered.set()
            warnings.warn("hidden", stacklevel=1)
            may_leave.wait()

    with warnings.catch_warnings(record=True, action="always") as caught:
        before = list(warnings.filters)
        (thread := threading.Thread(target=work)).start()
        entered.wait()
        warnings.warn("beside", stacklevel=1)
        with silenced():  # Begins after the other, and ends after it.
            may_leave.set()
            thread.join()
            warnings.warn("hidden too", stacklevel=1)
        warnings.warn("after", stacklevel=1)
        assert warnings.filters == before
    assert [str(warning.message) for warning in caught] == ["beside", "after"]


def process_state():
    return {
        "warnings": (list(warnings.filters), warnings.showwarning),
        "environment": (dict(os.environ), os.getcwd(), signal.getsignal(signal.SIGINT)),
        "random": (random.getstate(), np.random.get_state()[1].tolist()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "pillow": (Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES),
        "matplotlib": repr(matplotlib.rcParams),
        "logging": (logging.root.level, list(logging.root.handlers)),
    }


def test_work_on_threads_leaves_the_process_as_it_was(tmp_path):
    records = [{"image": encoded(picture(16, 16, seed=n), "JPEG"), "n": n} for n in range(30)]
    for shard in range(4):
        write(tmp_path / f"{shard}.tfrecord", records)

    def use(_):
        dataset = tfrwidget.open(tmp_path)
        dataset.check(r"{'n\d': tf.io.VarLenFeature(tf.int64)}")
        return len(dataset.diagnose()), len(dataset.where("n > 3")), dataset[0]._repr_html_()

    with warnings.catch_warnings():  # Libraries add filters of their own as they are imported.
        expected = use(0)
    before = process_state()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(use, range(4))) == [expected] * 4
    assert process_state() == before
