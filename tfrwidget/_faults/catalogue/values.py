"""Faults of stored values: NaN, bad tensors, sounds, and data that was turned into text."""

from enum import Enum, auto

from ..._base.phrases import are, counted, have, quoted, some_of, when
from ..._schema.feature_type import Kind
from ..._schema.kinds.wav import Obstacle, Wav
from ..finding import Finding
from .codes import Code
from .fault import ERROR, NOTE, WARNING, FeatureFault, usual_and_odd


class NotFinite(FeatureFault):
    """NaN, or else infinity, in some of `total` records. `read_as` is the dtype of raw bytes."""

    is_nan: bool
    total: int
    read_as: str = ""

    def finding(self) -> Finding:
        what, cause = "NaN", "pandas writes a missing value so, and 0/0 gives it"
        if not self.is_nan:
            what = "infinity"
            cause = "A division by zero gives it, and so does a float64 too large for float32"
        return self.worded(
            Code.NOT_FINITE,
            WARNING,
            f"{what} in {len(self.addresses):,} of {counted(self.total, 'record')}"
            + when(self.read_as, f" when read as {self.read_as}"),
            f"{cause}. TensorFlow parses it without a word, and the loss then becomes NaN.",
            "Fill in or drop such values when writing, or mask them after parsing:",
            snippet="tf.where(tf.math.is_finite(x), x, tf.zeros_like(x))",
        )


class BadTensors(FeatureFault):
    """`count` values among tensors or .npy files that do not decode, the first for `reason`."""

    kind: Kind
    count: int
    reason: str

    def finding(self) -> Finding:
        is_tensor = self.kind is Kind.TENSOR
        return self.worded(
            Code.BAD_TENSOR,
            ERROR,
            f"{are(self.count, 'value')} no valid {'tensor' if is_tensor else '.npy file'}, "
            "unlike the rest",
            f"Decoding fails on the first: {self.reason}.",
            "Serialize every value in the same way:",
            snippet=when(is_tensor, "tf.io.serialize_tensor(array).numpy()"),
        )


class DtypeDrift(FeatureFault):
    """Tensors or .npy files of several dtypes."""

    kind: Kind
    counts: dict[str, int]
    """How often each dtype occurs, the usual one first."""

    def finding(self) -> Finding:
        (usual, times), *odd = self.counts.items()
        is_tensor = self.kind is Kind.TENSOR
        return self.worded(
            Code.DTYPE_DRIFTS,
            ERROR if is_tensor else WARNING,
            f"{are(sum(n for _, n in odd), 'tensor')} "
            f"{some_of([dtype for dtype, _ in odd], last='or')}, the other {times:,} {usual}",
            'parse_tensor takes one out_type, and stops with "Type mismatch between parsed tensor".'
            if is_tensor
            else "A pipeline that declares one dtype fails on the others.",
            f"Cast every array to {usual} before serializing it.",
            bars=usual_and_odd("tensor", *((n, n, dtype) for dtype, n in self.counts.items())),
        )


class Misencoding(Enum):
    """What data was turned into on its way in."""

    PICKLE = auto()
    BASE64_FILE = auto()
    BASE64 = auto()
    """Of bytes with no known signature."""
    PRINTED_BYTES = auto()
    PRINTED_OBJECT = auto()
    PRINTED_ARRAY = auto()
    ABRIDGED_ARRAY = auto()
    """Printed with "..." for its middle."""
    JSON_LIST = auto()

    @property
    def code(self) -> Code:
        if self in (Misencoding.BASE64_FILE, Misencoding.BASE64):
            return Code.BASE64
        return Code.PICKLE if self is Misencoding.PICKLE else Code.PRINTED_VALUE


_AS_BASE64 = (
    "{content} as base64 text",
    "It is a third larger, and no decoder takes it as it is. TensorFlow reads only the web-safe "
    "alphabet, with - and _ for + and /.",
    "Write the bytes themselves: a BytesList holds any.",
    "tf.train.BytesList(value=[base64.b64decode(text)])",
)
_AS_NUMBERS = ("Write the numbers themselves:", "tf.train.FloatList(value=np.ravel(array))")
_PRINTED = "numbers as printed text, as from str(array)"
# Severity, title, detail, advice and snippet.
_MISENCODINGS = {
    Misencoding.PICKLE: (
        WARNING,
        "a Python pickle in place of data",
        "TensorFlow can open it only through py_function, and loading a pickle runs whatever code "
        "it holds. It was not loaded here.",
        "Write each array as a feature of its own:",
        'tfrwidget.write(path, ({"features": x, "label": y} for x, y in samples))',
    ),
    Misencoding.BASE64_FILE: (WARNING, *_AS_BASE64),
    Misencoding.BASE64: (NOTE, *_AS_BASE64),
    Misencoding.PRINTED_BYTES: (
        WARNING,
        "str(bytes) in place of the bytes",
        "The b and the quotes became part of the value.",
        "Write the bytes themselves. ast.literal_eval gets them back from this text:",
        "tf.train.BytesList(value=[ast.literal_eval(text)])",
    ),
    Misencoding.PRINTED_OBJECT: (
        ERROR,
        "str(object) in place of its data",
        "That only names the object; its values were never written.",
        "Write the records again from the values:",
        "tf.io.serialize_tensor(np.asarray(value)).numpy()",
    ),
    Misencoding.PRINTED_ARRAY: (
        WARNING,
        _PRINTED,
        "Printing rounds the numbers, and leaves out the middle of a long array.",
        *_AS_NUMBERS,
    ),
    Misencoding.ABRIDGED_ARRAY: (
        ERROR,
        _PRINTED,
        'Printing left out the middle ("..."), so those values are lost.',
        *_AS_NUMBERS,
    ),
    Misencoding.JSON_LIST: (
        NOTE,
        _PRINTED,
        "No parser of TensorFlow's makes numbers of it.",
        *_AS_NUMBERS,
    ),
}


class MisencodedValues(FeatureFault):
    """Data stored as base64, as the text that printing gives, or as a pickle."""

    how: Misencoding
    format: str
    """Of the file that base64 text holds."""
    example: bytes
    is_among_arrays: bool = False
    """Whether the feature's other values are real pictures, tensors or sounds."""
    snippet: str = ""
    """A line that decodes the values as they are."""

    def finding(self) -> Finding:
        severity, title, detail, advice, snippet = _MISENCODINGS[self.how]
        content = f"{self.format.upper()} files" if self.format else "binary data"
        begins = when(
            self.how.code is Code.PRINTED_VALUE, f"The first begins {quoted(self.example)}. "
        )
        return self.worded(
            self.how.code,
            ERROR if self.is_among_arrays else severity,
            f"{title.format(content=content)}, {self.in_records}",
            begins + detail,
            f"{advice} Or decode them as they are:" if self.snippet else advice,
            snippet=self.snippet or snippet,
        )


class CutSounds(FeatureFault):
    """`count` WAV files with fewer samples than their headers say."""

    count: int

    def finding(self) -> Finding:
        return self.worded(
            Code.CUT_SOUND,
            ERROR,
            f"{are(self.count, 'WAV file')} cut short",
            "The header promises more samples than there are, though the record's checksum is "
            'right. decode_wav stops with "Data too short".',
            "Encode them again from their source, or drop the records.",
        )


class SoundTrait(Enum):
    CHANNELS = auto()
    RATE = auto()
    ENCODING = auto()

    def of(self, wav: Wav) -> str:
        """Such as "2 channels". Files for which this is the same are alike in the trait."""
        if self is not SoundTrait.ENCODING:
            return (
                f"{wav.rate:,} Hz" if self is SoundTrait.RATE else counted(wav.channels, "channel")
            )
        return {
            None: "plain 16-bit PCM",
            Obstacle.BITS: f"{wav.bits}-bit PCM",
            Obstacle.ENCODING: f"a float, compressed or extensible {wav.bits}-bit encoding",
            Obstacle.HEADER: "a header that contradicts itself",
            Obstacle.CHUNKS: "a chunk that is out of place or of an odd size",
        }[wav.obstacle]


class OddSounds(FeatureFault):
    """WAV files that differ in a trait, or that all have an encoding that `decode_wav` refuses."""

    trait: SoundTrait
    counts: dict[str, int]
    """How many files have each odd variety."""
    usual: str
    usual_count: int

    def finding(self) -> Finding:
        effects = {
            SoundTrait.CHANNELS: "A fixed shape or a batch fails on them.",
            SoundTrait.RATE: "decode_wav does not resample, so they sound off in pitch.",
            SoundTrait.ENCODING: "decode_wav refuses them.",
        }
        counts = {self.usual: self.usual_count, **self.counts}
        return self.worded(
            Code.ODD_SOUND,
            WARNING,
            f"{have(sum(self.counts.values()), 'WAV file')} {some_of(list(self.counts), last='or')}"
            + when(self.usual_count, f", the rest {self.usual}"),
            effects[self.trait],
            f"Convert them to {self.usual} before writing.",
            bars=usual_and_odd("file", *((n, n, variety) for variety, n in counts.items())),
        )
