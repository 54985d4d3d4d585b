"""The errors of NumPy, Pillow and Python itself."""

from functools import partial

from ...._faults.catalogue.readers import Operation
from .. import (
    batching,
    ids,
    lists,
    operands,
    parsing,
    raw_bytes,
    reshaping,
)
from ..media import Complaint
from .explainers import Wordings, picture

_PILLOW_FAILS = (
    r"image file is truncated|Truncated File Read|broken PNG file"
    r"|(?:broken data stream|unrecognized data stream contents) when reading image"
)

WORDINGS: Wordings = {
    reshaping.wrong_size_for_shape: [r"cannot reshape array of size <#have> into shape <[shape>"],
    reshaping.unexpected_shape: [r"broadcast input array from shape <[found> into shape <[shape>"],
    raw_bytes.indivisible_by_any: [r"buffer size must be a multiple of element size"],
    partial(batching.unsized, operation=Operation.BATCH): [
        r"all input arrays must have the same shape|array has an inhomogeneous shape"
    ],
    operands.not_broadcast: [r"could not be broadcast together with shapes <[first> <[second>"],
    lists.too_long: [r"index can't contain negative values|negative dimensions are not allowed"],
    partial(ids.out_of_range, user="a look-up"): [
        r"index <#value> is out of bounds for axis 0 with size <#size>"
    ],
    parsing.unparsed_key: [r"KeyError: '(?P<name>[^' ]{1,200})'"],
    picture(Complaint.BAD_JPEG): [_PILLOW_FAILS],
    picture(Complaint.BAD_PNG): [_PILLOW_FAILS],
    picture(Complaint.UNKNOWN_FORMAT): [r"cannot identify image file"],
}
