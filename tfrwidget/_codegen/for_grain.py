"""A Grain MapDataset over a tfrwidget Dataset, which defines `dataset` and `batches`."""

from .fields import Fields
from .python_examples import Batching, add_collate, add_records_class
from .script import Script
from .sources import Source, opening

_PAD = """\
def pad_and_stack(arrays):
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    padded = np.zeros(shape, arrays[0].dtype)
    for row, array in zip(padded, arrays):
        row[: len(array)] = array
    return padded"""
_COLLATIONS = {
    Batching.STACKED: ("import numpy as np", "np.stack(batch[name])"),
    Batching.PADDED: ("import numpy as np", "pad_and_stack(batch[name])"),
}


def grain_script(fields: Fields, source: Source) -> Script:
    script = Script()
    script.imports.add("import grain")
    batchings = add_records_class(script, fields, "Records")
    if Batching.PADDED in batchings:
        script.add(_PAD.split("\n"))
    collate = add_collate(script, batchings, _COLLATIONS)
    script.add(
        [
            *opening(script, source, fields, decodes=bool(batchings)),
            "dataset = grain.MapDataset.source(Records(source))  # To train, add .shuffle(seed=0).",
            f"batches = dataset.batch(32, batch_fn={collate}).to_iter_dataset()",
        ]
    )
    return script
