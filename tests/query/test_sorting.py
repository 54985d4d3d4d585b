"""The order of texts."""

import numpy as np
import pytest

from tfrwidget._protos.columnar import BlockDecoder
from tfrwidget._protos.parsed import Key
from tfrwidget._query.sorting import SortBy, SortKeys
from tfrwidget._records.listing import list_source

PROMPT = "You are a helpful assistant. " * 40


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    "texts", [[PROMPT + "c", PROMPT + "a", "Z", PROMPT, "", PROMPT + "b", PROMPT + "a"], ["", ""]]
)
def test_texts_are_compared_to_their_ends(dataset, texts, descending):
    opened = dataset([*({"s": text} for text in texts), {"other": 1}])
    keys, decoder = SortKeys(Key("s"), SortBy.TEXT, descending, None), BlockDecoder("Example", None)
    for at, block in list_source(opened.files, "auto").records.blocks(3000):
        for batch in decoder.decode(block, at.ordinal + np.arange(len(block)), keys.names):
            keys.add(batch)
    wanted = sorted(range(len(texts)), key=texts.__getitem__, reverse=descending)
    assert keys.order().tolist() == [*wanted, len(texts)]
