"""A map-style torch Dataset over a tfrwidget Dataset, which defines `dataset` and `batches`."""

from .fields import Fields
from .python_examples import Batching, add_collate, add_records_class
from .script import Script, comment
from .sources import Source, opening

_COLLATIONS = {
    Batching.STACKED: ("import numpy as np", "torch.from_numpy(np.stack(batch[name]))"),
    Batching.PADDED: (
        "from torch.nn.utils.rnn import pad_sequence",
        "pad_sequence(list(map(torch.tensor, batch[name])), batch_first=True)",
    ),
}


def pytorch_script(fields: Fields, source: Source) -> Script:
    script = Script()
    script.imports.add("import torch")
    batchings = add_records_class(script, fields, "Records(torch.utils.data.Dataset)")
    collate = add_collate(script, batchings, _COLLATIONS)
    lines = opening(script, source, fields, decodes=bool(batchings))
    loader = f"DataLoader(dataset, batch_size=32, num_workers=2, collate_fn={collate})"
    note = "On macOS and Windows, workers import this code: keep it in a module, not in a notebook."
    lines += ["dataset = Records(source)", *comment(note), f"batches = torch.utils.data.{loader}"]
    script.add(lines)
    return script
