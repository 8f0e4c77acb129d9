"""Names, as people type them."""

import re
import unicodedata
from functools import lru_cache


def tidy(text: str) -> str:
    """Return `text` with plain digits, signs and spaces, and nothing invisible around it."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
        text = re.sub("[\u200b-\u200f\ufeff]", "", text)
    return text.strip()


def as_name(text: str) -> str:
    """Return a label or a header on one line, with nothing in it that a terminal would obey."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return re.sub("\x1b\\[[\\d;]*m|[\0-\x1f\x7f-\x9f\u200b\ufeff]", "", spaced).strip()


def fold(name: str) -> str:
    """Return what two spellings of one label have in common."""
    return tidy(name).casefold().rstrip(".")


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """Return a name's words in lower case, joined by underscores.

    >>> key_of(" SampleRate (Hz) "), key_of("X097RPM"), key_of("Time [µs]")
    ('sample_rate_hz', 'x_097_rpm', 'time_us')
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z]{2})", " ", tidy(name))
    return "_".join(re.findall(r"\d+|[^\W\d_]+", spaced.casefold().replace("μ", "u")))
