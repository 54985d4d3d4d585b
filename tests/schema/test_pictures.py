"""Pictures decode to their true samples, and a failure says what kind of failure it is."""

import pickle
import struct
import warnings
import zlib

import numpy as np
import pytest

from tests.support.deep_pictures import png16, samples16, tiff16
from tests.support.files import encoded, picture
from tfrwidget import TFRecordError
from tfrwidget._base.errors import DecodeError, Failure
from tfrwidget._schema.feature_type import FeatureType, Kind
from tfrwidget._schema.kinds.image import IMAGE, is_blank


def decode(data):
    return IMAGE.decode(data, FeatureType(Kind.IMAGE))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_16_bit_png_keeps_every_bit(dataset, channels, interlaced):
    samples = samples16(channels)
    data = png16(samples, interlaced)
    record = dataset([{"image": data}])[0]
    np.testing.assert_array_equal(record.decode("image"), samples, strict=True)
    assert IMAGE.recognise(data)[1:3] == ("uint16", samples.shape)
    assert "<img" in record._repr_html_()


@pytest.mark.parametrize("deflated", [False, True])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("channels", [3, 4])
def test_a_16_bit_tiff_keeps_every_bit(channels, order, deflated):
    samples = samples16(channels)
    data = tiff16(samples, order, deflated)
    np.testing.assert_array_equal(decode(data), samples, strict=True)
    assert IMAGE.recognise(data)[1:3] == ("uint16", samples.shape)


def test_generated_code_does_not_hand_16_bit_colour_to_pillow(dataset):
    assert "PIL" not in dataset([{"image": tiff16(samples16(3))}]).code()


def test_a_tiff_whose_low_bits_are_out_of_reach_is_refused(dataset):
    with pytest.raises(TFRecordError, match="a plane for each channel"):
        dataset([{"image": tiff16(samples16(3), planar=True)}])[0].decode("image")


def test_a_dark_16_bit_picture_is_not_blank():
    assert not is_blank(png16(samples16(3) % 256))
    assert is_blank(png16(np.full((4, 4, 3), 300, np.uint16)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF"])
def test_a_cut_picture_is_told_from_a_damaged_one(format):
    data = encoded(picture(48, 64), format)
    with pytest.raises(DecodeError) as caught:
        decode(data[: len(data) * 2 // 3])
    assert caught.value.reason == Failure.CUT


def test_the_other_failures_have_their_own_reasons():
    data = encoded(picture(48, 64))
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + data[24:29]
    huge = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    for value, reason in [
        (data[:41] + bytes(20) + data[61:], Failure.INVALID),
        (b"a cat", Failure.WRONG_FORMAT),
        (huge, Failure.TOO_LARGE),
    ]:
        with pytest.raises(DecodeError) as caught:
            decode(value)
        assert pickle.loads(pickle.dumps(caught.value)).reason == reason


def test_faulty_exif_gives_no_warning():
    data = encoded(picture(8, 8), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x05\0abc")
    with warnings.catch_warnings(action="error"):
        assert decode(data).shape == (8, 8, 3)
