"""Bytes to text."""

from brinell.errors import BrinellError

# Left unrestricted, a detector misreads files that are nearly all digits.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
_PLAIN = bytes(range(32, 127)) + b"\t\n\r"


def find_encoding(content: bytes) -> str:
    """Return the encoding of a text file that begins with `content`."""
    if not content.translate(None, _PLAIN):  # As the detector would say, after 0.1 s to load.
        return "cp1252"
    import chardet

    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)[
        "encoding"
    ]
    if encoding is None:
        raise BrinellError(
            "it is in no format that brinell reads. Export it as CSV, WAV, FLAC, MAT, HDF5, NPY, "
            "UFF, TDMS, LVM, Excel, JSON or Parquet."
        )
    return encoding


def decode(content: bytes, encoding: str) -> str:
    """Decode as UTF-8 if that fits, else as `encoding`: a file's first lines may not tell which."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.decode(encoding, "replace")
