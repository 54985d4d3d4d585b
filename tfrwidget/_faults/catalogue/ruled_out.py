"""Why an error that `explain` knows cannot have come from the records at hand."""

from enum import Enum


class Reason(Enum):
    """Each value is a sentence, with a place for each fact."""

    NO_KEY = "No record has {!r}."
    ALWAYS_PRESENT = "Every record has {!r}."
    ONE_KIND = "{!r} is always tf.{}."
    OTHER_COUNTS = "{!r} holds {}."
    OTHER_KIND = "{!r} holds no {} values."
    NO_SHORT_CONTEXT = (
        "No context feature is shorter in some records than in most. If one is always shorter "
        "than its shape, check(spec) names it."
    )
    PARSER_GOT_NO_RECORD = (
        "Every record is a valid Example. The parser may have been given file names, a whole "
        "file's bytes, or something that was parsed already, in place of records."
    )
    READ_AS_TEXT = (
        "Every record is a valid Example. A TFRecord is binary, though, and so are pictures and "
        "arrays in it: open() in text mode and .decode() fail on them."
    )
    NO_SUCH_COUNT = (
        "No feature has {}: not as stored, not as raw bytes of any dtype, not decoded, and not in "
        "batches."
    )
    NO_SUCH_LENGTH = "No bytes value has {}."
    WHOLE_VALUES = "Every bytes value is a whole number of values in any dtype."
    NO_SUCH_LENGTHS = "No feature has both a value of {} and one of {:,}."
    NO_SUCH_SHAPES = "No feature is {} in one record and {} in another, however it is decoded."
    NO_VARYING_SIZE = "No feature varies in size: compare the shapes in the code with the view's."
    NO_LONG_LIST = "No feature holds a list that is long enough."
    NO_SHORT_LIST = "No list has fewer than {}."
    NO_SUCH_TENSOR = "No feature holds a serialized tensor of {}."
    VALID_TENSORS = "Every value that could be meant is a valid tensor."
    NO_SUCH_ROWS = (
        "No feature is an array of {}. py_func takes a returned list or tuple as one output an "
        "item: give Tout a dtype for each, or return one array."
    )
    FUNCTION_MAKES_DTYPE = "No feature holds {}, so the function makes it: {}."
    NO_SUCH_ID = "No feature that looks like ids holds {:,}."
    NO_IDS = "No feature looks like ids."
    NO_STRINGS = "No feature holds strings."
    NO_PICTURES = "No feature holds pictures."
    SOUND_PICTURES = (
        "No picture in {} has that fault. The decoder may be given another feature, or a record "
        "that was not parsed first."
    )
    NO_CUT_SOUND = "No WAV file is cut short."
    NO_ODD_SOUND = "No WAV file is other than plain 16-bit PCM."
    NO_DAMAGE_AT = "No record is cut or fails a checksum at offset {:,}."
    NO_DAMAGE = "No file is damaged or compressed."
    OTHER_DAMAGE = "There is other damage: {}."
    OTHER_FILES = (
        "The files are plain TFRecords: see whether the pipeline's pattern takes in something "
        "else too, such as a label map, an index or a JSON file."
    )
    SOUND_STREAMS = "Every file unpacks to its end, and passes its checksum."


class RuledOut:
    """A reason, with the facts that it names."""

    def __init__(self, reason: Reason, *facts: object) -> None:
        self.sentence: str = reason.value.format(*facts)
