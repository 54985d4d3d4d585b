"""The spec that a value's headers give is that of what it decodes to."""

import numpy as np
import pytest

from tests.support.deep_pictures import png16, samples16
from tests.support.files import encoded, picture, wav
from tfrwidget._api.dataset import analysis_of
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._schema.tensor_spec import TensorSpec


def value_of(dataset, stored):
    schema = analysis_of(dataset([{"x": stored}])).schema
    return schema.value(Key("x"), schema.sample.records[0])


@pytest.mark.parametrize(
    "stored",
    [
        3,
        [0.5, 1.5],
        encoded(picture(6, 8), "JPEG"),
        [encoded(picture(6, 8))] * 2,
        png16(samples16(2)),
        wav(0, channels=2),
        serialize_tensor(np.zeros((2, 3), "i2")),
    ],
    ids=["int", "floats", "jpeg", "frames", "16 bits", "wav", "tensor"],
)
def test_the_spec_is_what_decoding_gives(dataset, stored):
    value = value_of(dataset, stored)
    assert value.spec == (value.decoded.dtype.name, value.decoded.shape)


def test_sizes_that_differ_are_unknown(dataset):
    value = value_of(dataset, [encoded(picture(6, width)) for width in (8, 9)])
    assert value.spec == ("uint8", (2, 6, None, 3))
    assert TensorSpec.common([TensorSpec("int8", (2,)), TensorSpec("bool", ())]) == ("", None)
