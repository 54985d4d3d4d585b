"""The errors of TensorFlow 1 and 2."""

from functools import partial

from ...._faults.catalogue.errors import CodeMistake
from ...._faults.catalogue.pipeline_errors import SingleParserOnBatch
from ...._faults.catalogue.pipelines import StageFails
from ...._faults.catalogue.readers import Operation
from .. import (
    batching,
    decoders,
    files,
    functions,
    ids,
    lists,
    media,
    model_inputs,
    operands,
    parsing,
    raw_bytes,
    reshaping,
)
from ..media import Complaint
from .explainers import Wordings, always, in_the_code, picture

_KEY = r"(?:Key|Feature list|Context feature|Feature): <*name>(?:, Index: \d+)?\. "
_LIST = r"(?P<is_list>(?=Feature list))?"
_STACKED = r"must match: values\[\d+\]\.shape = <[first> != values\[\d+\]\.shape = <[second>"

WORDINGS: Wordings = {
    parsing.missing: [r"Feature: <*name>(?: \(data type: <dtype>\))? is required but could not"],
    partial(parsing.missing, in_sequence=True): [
        _LIST + r"(?:Feature list|Context feature) '<*name>' is required but could not"
    ],
    parsing.wrong_kind: [
        _LIST + _KEY + r"Data types don't match\. (?:Data type: \w+ (?:but )?)?"
        r"Expected type: <dtype>"
    ],
    parsing.wrong_count: [
        _KEY + r"Number of (?:<dtype> )?values != expected\. "
        r"Values size: <#have> but output shape: <[shape>"
    ],
    parsing.wrong_stride: [
        _KEY + r"Number of <dtype> values is not a multiple of stride length\. "
        r"Saw <#have> values but output shape is: <[shape>",
        r"feature with key <*name>: number of elements should be divisible by <#size>, "
        r"found <#have>",
    ],
    parsing.wrong_steps: [
        r"Feature list '<*name>' has an unexpected number of values\. "
        r"Total values size: \d+ is not consistent with output shape: <[shape>"
    ],
    parsing.wrong_context: [
        r"max number of elements for feature <*name>: expected <#size>, but found <#have>"
    ],
    parsing.short_context: [r"Unexpected number of elements in example"],
    parsing.unparsed: [
        _KEY + r"(?:Can't parse serialized Example|Parsing \w+ failed)"
        r"(?:: (?:Some|Parsing) <dtype>_list)?"
    ],
    parsing.unreadable: [
        r"Could not parse example input|Invalid protocol message input",
        r"Unsupported datatype\.|Error parsing message",
    ],
    parsing.undecodable_message: [r"UnicodeDecodeError: '[\w-]+' codec can't decode"],
    reshaping.wrong_size: [
        r"Input to reshape is a tensor with <#have> values, but the requested shape "
        r"(?:has|(?P<is_multiple>requires a multiple of)) <#asked>",
        r"Cannot reshape a tensor with <#have> elements to shape \S+ \(<#asked> elements\)",
        r"Dimension size must be (?P<is_multiple>evenly divisible by) <#asked> but is <#have>",
    ],
    reshaping.unexpected_shape: [
        r"Shape of tensor \S+ <[found> is not compatible with expected shape <[shape>",
        r"Shape mismatch in tuple component \d+\. Expected <[shape>, got <[found>",
        r"Incompatible shapes at component \d+: expected <[shape> but got <[found>",
        r"in both shapes must be equal, but .{0,40}? Shapes are <[found> and <[shape>\.(?! for)",
    ],
    raw_bytes.indivisible: [
        r"Input to DecodeRaw has length <#length> that is not a multiple of <#size>, "
        r"the size of <dtype>"
    ],
    decoders.tensor_dtype: [r"mismatch between parsed tensor \(<found>\) and dtype \(<dtype>\)"],
    decoders.not_a_tensor: [
        r"Could not parse `?serialized`? as TensorProto(?:, base64: (?P<start>[\w+/-]{4,40}))?",
        r"Cannot parse tensor from (?:tensor_)?proto",
    ],
    functions.too_many_outputs: [r"returns <#have> values, but expects to see <#asked> values"],
    functions.output_dtype: [r"value returned by pyfunc_\d+ is <found>, but expects <dtype>"],
    ids.out_of_range: [
        r"Received a label value of <#value> which is outside the valid range of \[0, <#size>\)"
    ],
    ids.not_gathered: [r"indices(?:\[[\d,]*\])? = <#value> is not in \[0, <#size>\)"],
    partial(lists.still_sparse, user="padded_batch"): [r"TensorSpec: `?SparseTensorSpec"],
    lists.still_sparse: [
        r"Failed to convert (?:elements of |object of type <class '[\w.]+\.)SparseTensor",
        r"'SparseTensor' (?:object|and|instead)|and 'SparseTensor'|Batching of padded sparse",
    ],
    lists.too_long: [
        r"Paddings must be non-negative: (?:\d+ )?-<#excess>",
        r"Dimension -<#excess> must be >= 0",
        r"Attempted to pad to a smaller size|elements must have length < max\(bucket_boundaries\)",
    ],
    lists.too_short: [
        r"slice index <#index> of dimension 0 out of bounds",
        r"Expected size\[0\] in \[0, \d+\], but got <#needed>",
    ],
    lists.unequal_lists: [_STACKED],
    operands.not_broadcast: [
        r"Incompatible shapes: <[first> vs\. <[second>",
        r"Dimensions must be equal, but .{0,400}? with input shapes: <[first>, <[second>",
        r"ConcatOp : .{0,60}? shape\[\d+\] = <[first> vs\. shape\[\d+\] = <[second>",
    ],
    partial(operands.wrong_dtype, is_unordered=True): [
        r"must have the same dtype, got tf\.<found> != tf\.<dtype>",
        r"Op has type <dtype> that does not match type <found> of argument",
        r"Op have types \[<found>, <dtype>\] that don't all match",
    ],
    partial(operands.wrong_dtype, dtype="float32"): [
        r"Expected <found>(?: passed to .{0,60}?)?, (?:but )?got [-\d.e]+ of type 'float'",
        r"parameter '(?:input|x|a)' has DataType (?P<found>u?int\d+) not in list of allowed",
    ],
    partial(operands.wrong_dtype, dtype="int32"): [
        r"parameter '(?:indices|shape)' has DataType <found> not in list of allowed"
    ],
    partial(operands.wrong_dtype, found="int64", dtype="int32"): [r"'size' must be a 1-D int32"],
    operands.strings_as_numbers: [
        r"Cast string to \w+ is not supported|StringToNumberOp could not correctly convert",
        r"Invalid dtype: (?:object|str)",
    ],
    operands.flat_picture: [
        r"'images?'(?: \(shape <[found>\))? must (?:have either 3 or 4|be (?:at least )?three-)",
        r"rank 3 but is rank [12] for .{0,20}?random_crop.{0,200}?input shapes: <[found>",
    ],
    operands.small_picture: [r"Need value\.shape >= size, got \] ?<[found> ?<[shape>"],
    partial(batching.unsized, operation=Operation.CROP): [r"must be >= target \+ offset"],
    model_inputs.other_channels: [
        r"input must have <#channels> channels but instead has <#have>",
        r"grayscale image should be size <#channels>.{0,200}?= \] \[<#have>\]",
        r"(?:divisible by filter depth|multiple of depth of filter): <#have> vs <#channels>",
    ],
    model_inputs.unmultiplied: [r"Matrix size-incompatible: In\[0\]: <[found>, In\[1\]: <[shape>"],
    files.no_file: [
        r"(?<!\S)(?P<path_text>\S{1,300}); (?:No such file or directory|(?P<is_folder>Is a dir))"
    ],
    files.no_match: [r"No files matched pattern: (?P<path_text>[^'\] ]{1,300})"],
    always(StageFails("", is_graph_only=True)): [
        r"'(?:Symbolic)?Tensor' object (?:has no attribute 'numpy'|cannot be interpreted as an)",
        r"Cannot convert a symbolic (?:tf\.)?Tensor|is required, not '(?:Symbolic)?Tensor'",
    ],
    batching.unequal_bytes: [
        r"strings to all be the same size, but element \d+ has size <#first> != <#second>"
    ],
    batching.unequal: [
        r"Shapes are: \[tensor\]: <[first>, \[batch\]: <[second>",
        r"First element had shape <[first> and element \d+ had shape <[second>",
        _STACKED,
    ],
    partial(batching.unsized, operation=Operation.PAD): [
        r"All shapes must be fully defined|must be <= target - offset"
    ],
    picture(Complaint.BAD_JPEG): [
        r"jpeg::Uncompress failed|Invalid JPEG data|Premature end of JPEG"
    ],
    picture(Complaint.BAD_PNG): [r"Invalid PNG(?: header| data|\.)?(?:,(?: data)? size <#size>)?"],
    picture(Complaint.UNKNOWN_FORMAT): [
        r"Unknown image file format|Expected image \(JPEG, PNG,? or GIF\), got (?:unknown|empty)",
        r"Unable to decode bytes as JPEG|Not a JPEG file",
    ],
    picture(Complaint.EMPTY): [r"Input is empty\."],
    picture(Complaint.BMP): [r"Trying to decode BMP format using a wrong op"],
    picture(Complaint.ANIMATED): [r"animated gifs can only be decoded by"],
    media.unknown_rank: [
        r"'images' contains no shape|the length of shape with unknown rank",
        r"`padded_shapes` argument because component \d+ has unknown rank",
    ],
    media.not_a_scalar: [r"rank 0 but is rank 1 for .{0,80}?(?:Decode|ParseTensor)"],
    media.undecodable_sound: [
        r"(?P<is_cut>Data too short when trying to read)",
        r"Can only read 16-bit WAV|Bad (?:audio format|format chunk size) for WAV",
        r"Header mismatch: Expected (?:RIFF|WAVE|fmt|data)|Unexpected field \w+ ?.{0,80}DecodeWav",
    ],
    files.data_loss: [r"(?:corrupted|(?P<is_cut>truncated)) record at <#offset>"],
    files.not_inflated: [
        r"inflate\(\) failed with error -?\d+(?:: (?P<is_at_start>incorrect header))?"
    ],
    files.end_of_data: [
        r"End of sequence|Your input ran out of data|\bStopIteration(?::|$)",
        r"(?P<is_queue>is closed and has insufficient elements)",
    ],
    in_the_code(CodeMistake.NONE_WRITTEN): [
        r"None has type '?NoneType|'NoneType' object cannot be interpreted as an integer"
    ],
    in_the_code(CodeMistake.WRONG_TYPE_WRITTEN): [
        r"but expected one of: \(?(?:bytes|int|float|<class)|expected bytes, \w+ found"
    ],
    always(SingleParserOnBatch("parse_single_example")): [r"serialized must be a scalar"],
    in_the_code(CodeMistake.ENSURE_SHAPE_AS_RESHAPE): [
        r"Shape must be rank \d+ but is rank \d+ for .{0,80}?EnsureShape",
        r"Shapes must be equal rank, but are 1 and [2-9](?! for| From)",
    ],
    in_the_code(CodeMistake.NOT_PARSED): [r"tensors are valid indices, got '"],
    in_the_code(CodeMistake.NUMBERS_DECODED): [
        r"of 'Decode\w+' Op has type \w+ that does not match expected type of string"
    ],
    in_the_code(CodeMistake.MAP_ARGUMENTS): [
        r"(?:tf__\w{1,80}|[<]lambda>)\(\) (?:takes|missing) \d+ (?:required )?positional argument"
    ],
    in_the_code(CodeMistake.PADDED_SHAPES): [
        r"The padded shape .{0,80}? is not compatible|If shallow structure is a sequence, input"
    ],
    in_the_code(CodeMistake.PADDING_VALUES): [r"padding.values?.{0,60}? does not match"],
    in_the_code(CodeMistake.RAGGED_PADDED): [r"TensorSpec: `?RaggedTensorSpec"],
    in_the_code(CodeMistake.NO_LENGTH): [r"dataset length is unknown"],
    in_the_code(CodeMistake.NO_ALLOW_MISSING): [
        r"FixedLenSequenceFeature requires allow_missing to be True"
    ],
    in_the_code(CodeMistake.UNKNOWN_SIZE): [
        r"dimensions? of shape for feature .{0,300}? (?:need to be known|unknown)"
    ],
    in_the_code(CodeMistake.UNSTORABLE_DTYPE): [
        r"(?:Tdense|dense_defaults|_types)'.{0,60}? not in (?:the )?list of allowed values"
    ],
}
