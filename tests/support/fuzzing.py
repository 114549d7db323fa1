"""Random damage to a file's bytes."""

PIECES = [
    *(bytes([code]) for code in b"\t\n\r ,;|\"'#:=-.0e[]{}&*>@\0\xff\x1f"),
    *(b"nan", b"inf", b"1e999", b"9" * 30, b"-1", b"Total", b"//", b"segsites:", b"\xc2\xb2"),
    *(b"\xef\xbb\xbf", b"\xe2\x80\xa8", b"&a ", b"*a", b"<<: ", b"!!", b"\t" * 300, b"9" * 5000),
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randint(0, len(text)), rng.randint(0, len(text))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), text[other : other + 20], b""])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 3, 30]) :]
    return text
