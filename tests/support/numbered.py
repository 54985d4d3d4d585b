def numbered(start, stop, padding=0):
    return [{"n": n, "pad": bytes(padding)} for n in range(start, stop)]


def numbers(dataset):
    return [int(record.features["n"][0]) for record in dataset]
