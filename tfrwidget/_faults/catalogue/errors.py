"""Answers to an error that no feature causes."""

from enum import Enum

from ..._base.phrases import counted, sentences
from ..finding import Finding
from .codes import Code
from .fault import ERROR, NOTE, Fault


class CodeMistake(Enum):
    """A mistake that fails before any record is read. Each value is its title, cause and advice."""

    NONE_WRITTEN = (
        "The code that writes the records put None into a feature",
        "A look-up that finds nothing, such as a character that is not in the charset, gives None.",
        "Write with tfrwidget.write, which names the feature and the position of the None.",
    )
    WRONG_TYPE_WRITTEN = (
        "The code that writes the records gave a list a value of the wrong type",
        "A list takes flat values: bytes and not str, and numbers and not arrays.",
        "Encode text and flatten arrays first; or write with tfrwidget.write, which does both.",
    )
    ENSURE_SHAPE_AS_RESHAPE = (
        "ensure_shape or set_shape is given another number of axes than the value has",
        "They only check a shape, and never change one. decode_raw gives one axis.",
        "Use tf.reshape to give a flat value its axes.",
    )
    NO_ALLOW_MISSING = (
        "The spec has a FixedLenSequenceFeature without allow_missing=True",
        "TensorFlow requires that in the spec of an Example.",
        "Pass allow_missing=True, or for a feature list use tf.io.parse_single_sequence_example.",
    )
    UNKNOWN_SIZE = (
        "The spec has a fixed shape with None or -1 in it",
        "Every size of a FixedLenFeature must be known.",
        "For a length that varies use VarLenFeature; check(spec) gives the line.",
    )
    UNSTORABLE_DTYPE = (
        "The spec asks for a dtype that records cannot hold",
        "They hold only tf.int64, tf.float32 and tf.string.",
        "Parse as one of those, then tf.cast; check(spec) names the feature.",
    )
    NOT_PARSED = (
        "A tensor is indexed by a key, as if it were a dict of features",
        "TFRecordDataset gives each record as one string.",
        "Map tf.io.parse_single_example over the records first; code() writes that.",
    )
    NUMBERS_DECODED = (
        "A decoder of bytes is given numbers",
        "A list of ints or floats is numbers as soon as it is parsed.",
        "Leave the decoder out, and reshape or cast the parsed values.",
    )
    MAP_ARGUMENTS = (
        "A mapped function takes another number of arguments than an element has parts",
        "tf.data passes each item of a tuple as an argument of its own, and a dict as one.",
        "Give the function one parameter for each item that the step before it returns.",
    )
    PADDED_SHAPES = (
        "padded_shapes does not fit the elements",
        "It needs a shape for each tensor, with as many axes and with room for every fixed size.",
        "Leave padded_shapes out, and each batch is padded to its longest record.",
    )
    PADDING_VALUES = (
        "padding_values has another dtype than the tensor that it pads",
        "A plain 0 is int32, and a plain 0.0 is float32.",
        "Give each value as a tf.constant of its tensor's dtype, or leave them out to pad with 0.",
    )
    RAGGED_PADDED = (
        "padded_batch is given a RaggedTensor",
        "It takes only dense tensors.",
        "Call to_tensor() on the value first, or use ragged_batch.",
    )
    NO_LENGTH = (
        "The code asks for the length of a dataset that is read as a stream",
        "A TFRecord file does not say how many records it has.",
        "Count them once, with len(tfrwidget.open(path)).",
    )
    LOADER_SHUFFLES = (
        "A DataLoader is told to shuffle a dataset that is read as a stream",
        "It can only shuffle a dataset that takes an index.",
        "Leave shuffle out, and give the tfrecord package's dataset a shuffle_queue_size.",
    )
    NOT_COLLATED = (
        "A DataLoader is given a value that it cannot put in a batch",
        "It takes tensors, arrays of numbers, numbers and strings, and dicts and lists of those.",
        "Turn a Pillow picture into an array, decode a list of bytes, and return the transform's "
        "result.",
    )
    TYPE_NAME = (
        "The description names a type that the tfrecord package does not know",
        "It knows only 'byte', 'int' and 'float'.",
        "Use one of those; check(description) names the feature.",
    )


class CodeError(Fault):
    """An error that does not depend on the files."""

    mistake: CodeMistake

    def finding(self) -> Finding:
        title, detail, advice = self.mistake.value
        detail += " This error does not depend on the files."
        return self.worded(Code.CODE_ERROR, ERROR, title, detail, advice)


class EndOfData(Fault):
    """A dataset of `total` records that is used up, or a TensorFlow 1 queue that has closed."""

    total: int
    is_queue: bool

    def finding(self) -> Finding:
        title = f"The data ends after {counted(self.total, 'record')}, and the code asked for more"
        if self.is_queue:
            detail = (
                "A queue closes when the thread that fills it fails, so the real error is logged "
                "before this one. With num_epochs, local variables must be initialised too."
            )
            advice = "Explain the earlier error, or check(spec)."
            return self.worded(Code.END_OF_DATA, NOTE, title, detail, advice)
        return self.worded(
            Code.END_OF_DATA,
            NOTE,
            title,
            "That is how a dataset says that it is used up. It comes at once if the pipeline's "
            "pattern matches no file, or if batch(drop_remainder=True) is larger than the dataset.",
            "Loop with `for`, catch the error, or repeat the data:",
            snippet=f"dataset = dataset.repeat()  # steps_per_epoch = {self.total} // batch_size",
        )


class NoCause(Fault):
    """A known error that nothing in the records causes, and the `reasons` that rule them out."""

    reasons: list[str]
    is_selection: bool
    scanned: int | None
    """The number of records that were looked at, unless that is all."""

    def finding(self) -> Finding:
        title = (
            f"This error cannot have come from these {'records' if self.is_selection else 'files'}"
        )
        advice = (
            "Check that the pipeline reads these very files. If it does, the cause is in what it "
            "does after parsing: tfrwidget.trace() runs it, and names the line."
        )
        if self.scanned is not None:
            title = (
                f"Nothing in the {counted(self.scanned, 'record')} scanned so far causes this error"
            )
            advice = "Scan the rest."
        return self.worded(Code.NOT_THESE_FILES, NOTE, title, sentences(*self.reasons), advice)


class UnknownError(Fault):
    """A text that is none of the known errors."""

    is_spec: bool

    def finding(self) -> Finding:
        return self.worded(
            Code.UNKNOWN_ERROR,
            NOTE,
            "This is parsing code, not an error"
            if self.is_spec
            else "This is not an error that can be matched against the data",
            "Known are errors of reading, parsing, decoding, reshaping, padding and batching, and "
            "those of Keras and PyTorch layers and losses.",
            "Give it to check()."
            if self.is_spec
            else "Paste the whole error, with its last lines. Or call tfrwidget.trace(), which "
            "runs the pipeline that failed.",
        )
