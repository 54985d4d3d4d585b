"""The errors of PyTorch, and of the tfrecord package that reads records for it."""

from functools import partial

from ...._faults.catalogue.errors import CodeMistake
from ...._faults.catalogue.readers import Operation
from .. import (
    batching,
    files,
    ids,
    losses,
    model_inputs,
    operands,
    parsing,
    raw_bytes,
    reshaping,
)
from .explainers import Wordings, in_the_code

_SIZE = r"\(torch\.Size\({}\)\)".format

WORDINGS: Wordings = {
    parsing.missing_from_description: [r"Key (?!\{key\})<*name> doesn't exist \(select from"],
    parsing.wrong_kind: [r"Incompatible type '<dtype>' for `<*name>` \(should be"],
    files.unread_record: [
        r"Failed to read the (?:record|start token|end token)|datum_bytes\.zfill"
    ],
    partial(files.not_inflated, is_at_start=True): [r"Not a gzipped file"],
    raw_bytes.indivisible: [
        r"buffer length \(<#length> bytes\) after offset \(0 bytes\) must be a multiple of "
        r"element size \(<#size>\)"
    ],
    reshaping.wrong_size_for_shape: [r"shape '<[shape>' is invalid for input of size <#have>"],
    batching.unequal: [r"tensor to be equal size, but got <[first> at entry \d+ and <[second>"],
    partial(batching.unsized, operation=Operation.BATCH): [
        r"each element in list of batch should be of equal size|expected sequence of length \d",
        r"Trying to resize storage that is not resizable|Sizes of tensors must match except",
    ],
    operands.sizes_differ: [r"size of tensor a \(<#first>\) must match .{0,20}? b \(<#second>\)"],
    operands.flat_picture: [r"input\.dim\(\) = 1 is not equal to len\(dims\) = 3"],
    partial(model_inputs.other_channels, have=1, channels=3): [
        r"input\.dim\(\) = 2 is not equal to len\(dims\) = 3"
    ],
    operands.strings_as_numbers: [r"expected np\.ndarray \(got bytes\)|invalid data type 'bytes"],
    partial(operands.wrong_dtype, is_unordered=True): [
        r"Input type \((?:unsigned )?<found>\) and bias type \(<dtype>\) should be the same",
        r"Input type \(torch\.(?:cuda\.)?<found>Tensor\) and weight type "
        r"\(torch\.(?:cuda\.)?(?!(?P=found))<dtype>Tensor\)",
        r"mat1 and mat2 must have the same dtype, but got <found> and <dtype>",
        r"expected scalar type <dtype> but found <found>",
    ],
    partial(operands.wrong_dtype, dtype="int64"): [
        r"scalar types: Long, Int; but got torch\.(?:cuda\.)?<found>Tensor"
    ],
    partial(operands.wrong_dtype, is_of_labels=True): [
        r"expected target dtype to be <dtype> or Byte, but got <found>",
        r"Found dtype <found> but expected <dtype>",
        r"result type <dtype> can't be cast to the desired output type <found>",
        r"Expected (?P<dtype>float)ing point type for target with class probabilities, got <found>",
    ],
    model_inputs.wrong_convolution: [r"expected input<[found> to have <#channels> channels"],
    model_inputs.flat_convolution: [
        r"\(batched\) input to conv2d, but got input of size: <[found>"
    ],
    model_inputs.wrong_width: [
        r"mat1 and mat2 shapes cannot be multiplied \(\d+x<#have> and <#width>x",
        r"must be equal to input_size\. Expected <#width>, got <#have>",
    ],
    losses.wrong_labels: [
        rf"Target size {_SIZE('<[labels>')} must be the same as input size {_SIZE('<[predicted>')}",
        rf"target size {_SIZE('<[labels>')} that is different to the input size "
        rf"{_SIZE('<[predicted>')} is deprecated",
    ],
    losses.labels_with_an_axis: [r"multi-target not supported|only batches of spatial targets"],
    losses.wrong_rows: [
        r"input batch_size \(<#inputs>\) to match target batch_size \(<#targets>\)"
    ],
    partial(ids.out_of_range, user="the loss"): [r"Target <#value> is out of bounds"],
    partial(ids.unnumbered, user="the Embedding", is_of_labels=False): [
        r"index out of range in self|srcIndex < srcSelectDimSize"
    ],
    partial(ids.unnumbered, user="the loss or one_hot", is_of_labels=True): [
        r"Class values must be (?:smaller than|non-negative)|t >= 0 && t < n_classes",
        r"all elements of target should be between 0 and 1",
    ],
    in_the_code(CodeMistake.NOT_COLLATED): [r"default_collate: batch must contain tensors"],
    in_the_code(CodeMistake.NO_LENGTH): [r"type '\w{0,20}TFRecordDataset' has no len\(\)"],
    in_the_code(CodeMistake.LOADER_SHUFFLES): [r"IterableDataset: expected unspecified shuffle"],
    in_the_code(CodeMistake.TYPE_NAME): [
        r"KeyError: '(?:bytes|str|string|(?:int|float)(?:32|64))'"
    ],
}
