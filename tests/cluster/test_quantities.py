"""Our quantities against the real API server's, on generated values."""

import random
from fractions import Fraction

from blackbox import execute

from lab import pods
from lab.api import ApiError
from lab.support import inforce_binary

DECIMAL = {suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)}
SUFFIXES = DECIMAL | {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)}


def generate(random):
    def digits(most):
        return "".join(random.choices("0123456789", k=random.randint(0, most)))

    number = digits(3) + random.choice("0123456789") + digits(4) + random.choice(["", "", ".", f".{digits(14)}"])
    exponent = random.choice("eE") + random.choice(["", "+", "-"]) + str(random.randint(0, 12))
    text = random.choice(["", "", "+"]) + number + random.choice([*SUFFIXES, exponent, exponent, exponent])
    if random.random() < 0.25:
        place = random.randrange(len(text) + 1)
        text = text[:place] + random.choice("KkiBm.+ ,_x") + text[place:]
    return text


def value_of(canonical):
    for suffix in sorted(SUFFIXES, key=len, reverse=True):
        if canonical.endswith(suffix):
            return Fraction(canonical.removesuffix(suffix)) * SUFFIXES[suffix]


def as_the_server_reads(plane, text):
    # Resources are rounded to thousandths when a pod is stored. A volume's size limit keeps all nine decimals.
    pod = pods.pod("quantity", pods.container(), volumes=[{"name": "v", "emptyDir": {"sizeLimit": text}}])
    try:
        stored = plane.api.create("/api/v1/namespaces/default/pods?dryRun=All", pod)
    except ApiError as error:
        assert error.status == 400, error
        return None
    return value_of(stored["spec"]["volumes"][0]["emptyDir"].get("sizeLimit", "0"))


def test_quantities_agree_with_the_api_server(each_version):
    seeded = random.Random(each_version.plane.version)
    texts = [generate(seeded) for _ in range(700)] + ["0", ".5", "9223372036854775807", "8Ei", "0.1n", "1K", "1e", "e3"]
    ours = execute([inforce_binary().with_name("client_probe"), "quantities"], stdin="\n".join(texts)).stdout.split()
    refused = 0
    for text, our_text in zip(texts, ours, strict=True):
        theirs = as_the_server_reads(each_version.plane, text)
        refused += theirs is None
        our_value = None if our_text == "invalid" else Fraction(our_text)
        # Past 10^21 the server's own printing drops the suffix.
        if our_value is None or theirs is None or our_value < 10**21:
            assert our_value == theirs, text
    assert 50 < refused < 300
