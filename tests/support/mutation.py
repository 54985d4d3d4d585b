import re


def mutated(rng, texts, pieces):
    text = rng.choice(texts)
    for _ in range(rng.randint(1, 2)):
        tokens = re.findall(r"\w+|\W", text)
        at, other = rng.randrange(len(tokens) + 1), rng.choice(texts)
        start = rng.randrange(len(other))
        added = rng.choice(
            [rng.choice(pieces)] * 3 + ["", other[start : start + 30], f"\n{other}\n"]
        )
        text = "".join([*tokens[:at], added, *tokens[at + rng.randrange(2) :]]) or " "
    return text
