"""What tfrwidget says of WAV files and 16-bit PNGs is what TensorFlow does with them."""

import json

from tests.support.deep_pictures import png16, samples16
from tests.support.wavs import ACCEPTED, REFUSED
from tfrwidget._schema.kinds.wav import Obstacle, wav_form

JUDGE = """
import json, pathlib, sys
import tensorflow as tf

def is_read(path):
    try:
        return tf.audio.decode_wav(path.read_bytes()) is not None
    except tf.errors.InvalidArgumentError:
        return False

folder = pathlib.Path(sys.argv[1])
sounds = {path.stem: is_read(path) for path in folder.glob("*.wav")}
pictures = {
    path.stem: tf.io.decode_png(path.read_bytes(), dtype=tf.uint16).numpy().tolist()
    for path in folder.glob("*.png")
}
print(json.dumps([sounds, pictures]))
"""


def is_read(data):
    form = wav_form(data)
    return form.obstacle is None and not form.is_cut


def test_tensorflow_agrees(run_with_peers, tmp_path, dataset):
    wavs = ACCEPTED | REFUSED
    pngs = {f"{n}-{i}": png16(samples16(n), i) for n in (1, 2, 3, 4) for i in (False, True)}
    for suffix, files in (("wav", wavs), ("png", pngs)):
        for name, data in files.items():
            (tmp_path / f"{name}.{suffix}").write_bytes(data)
    sounds, pictures = json.loads(run_with_peers(JUDGE, tmp_path))
    assert sounds == {name: name in ACCEPTED for name in wavs}
    assert sounds == {name: is_read(data) for name, data in wavs.items()}
    record = dataset([pngs])[0]
    assert pictures == {name: record.decode(name).tolist() for name in pngs}


def test_the_obstacle_is_named():
    expected = {
        "24 bits": Obstacle.BITS,
        "floats": Obstacle.ENCODING,
        "wrong byte rate": Obstacle.HEADER,
        "LIST first": Obstacle.CHUNKS,
        "piped by FFmpeg": Obstacle.CHUNKS,
        "cut": None,
    }
    assert {name: wav_form(REFUSED[name]).obstacle for name in expected} == expected
    assert [name for name, data in REFUSED.items() if wav_form(data).is_cut] == ["cut"]


def test_harmless_chunks_are_no_finding(dataset):
    sounds = [data for name, data in ACCEPTED.items() if name not in ("stereo", "no samples")]
    assert len(dataset([{"audio": data} for data in sounds]).diagnose()) == 0
