import warnings

import tfrwidget


def read(path, data):
    path.write_bytes(data)
    with warnings.catch_warnings(record=True, action="always") as caught:
        dataset = tfrwidget.open(path)
        records = list(dataset)
        assert len(dataset) == len(records)
        assert [dataset[n].raw for n in range(len(records))] == [r.raw for r in records]
    return records, [str(w.message) for w in caught if w.category is tfrwidget.DataLossWarning]


def flipped(data, position, bits=0x10):
    return data[:position] + bytes([data[position] ^ bits]) + data[position + 1 :]
