"""Source text that reads a dataset in TensorFlow, PyTorch or Grain. See docs/readers.md."""

from collections.abc import Callable

from .._base.phrases import counted, did_you_mean, some_of
from .._schema.schema import Schema
from .fields import Fields, Profiled
from .for_grain import grain_script
from .for_pytorch import pytorch_script
from .for_tensorflow import tensorflow_script
from .script import Script, comment
from .snippets import Framework
from .sources import Source

READERS: dict[str, Callable[[Fields, Source], Script]] = {
    Framework.TENSORFLOW: tensorflow_script,
    Framework.PYTORCH: pytorch_script,
    "grain": grain_script,
}
_SHORT_NAMES = {"tf": Framework.TENSORFLOW, "torch": Framework.PYTORCH}


def framework_name(asked: str) -> str:
    """A key of READERS, from any usual spelling. Raises ValueError for another."""
    lower = str(asked).strip().lower()
    if (name := _SHORT_NAMES.get(lower, lower)) not in READERS:
        known = list(map(str, READERS))
        choices = some_of([f'"{each}"' for each in known], len(known), "or")
        raise ValueError(f"framework must be {choices}, not {asked!r}.{did_you_mean(lower, known)}")
    return name


def reader_code(
    framework: str, schema: Schema, source: Source, profiled: Profiled, whole: Profiled
) -> str:
    """A reader of the source's records. No scan is made here.

    `profiled` is of those records or of more, and `whole` of all the dataset's splits, from which
    class names are numbered. Either may cover any part of its records, or none.
    """
    script = READERS[framework_name(framework)](Fields(schema, profiled, whole), source)
    if not profiled.is_complete:
        seen = counted(max(profiled.statistics.records, len(schema.sample.records)), "record")
        script.preface = comment(
            f"Judged from {seen}. The others may have other sizes, or lack a feature."
        )
    return script.text()
