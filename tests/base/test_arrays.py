import numpy as np

from tfrwidget._base.arrays import splitmix64


def test_splitmix64_gives_the_reference_outputs():
    seeds = np.array([0, 1234567])
    assert splitmix64(seeds).tolist() == [0xE220A8397B1DCDAF, 6457827717110365317]
    assert seeds.tolist() == [0, 1234567]
