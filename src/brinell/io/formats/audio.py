"""WAV, FLAC and AIFF files. Whole-number samples are scaled so that full scale is 1."""

import os
import re
import struct
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from typing import IO

import soundfile

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.formats.collecting import Store, collect
from brinell.io.limits import MAX_CHANNELS, check_limit, check_unpacked
from brinell.io.parse.settings import nearest_first, settings_in_text
from brinell.io.table import BLOCK, Column, Lazy, Table, Values, cut_short, scaled
from brinell.recording import Note

# libsndfile reads what there is of a short file, and logs the length that was promised.
_PROMISE = re.compile(r"(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)")
# A Digiducer's version, serial number, two sensitivities in 24-bit counts, and date.
_CALIBRATION = re.compile(rb"\b(?:(1)\d{6}(\d{5})(\d{5})|([23])\d{6}(\d{7})(\d{7}))\d{6}\b")
_CALIBRATED_FOR = {b"1": (1, "m/s²"), b"2": (1, "V"), b"3": (0.05, "V")}
_MOST_CHUNKS = 64


def read(stream: IO[bytes], stack: ExitStack) -> Table:
    chunks, size = _wav_chunks(stream), stream.seek(0, os.SEEK_END)
    stream.seek(0)

    def seek(offset: int, whence: int = 0) -> None:
        with suppress(OSError, ValueError):  # An error in a callback would only be printed.
            stream.seek(offset, whence)

    file = SimpleNamespace(seek=seek, tell=stream.tell, read=stream.read)
    try:
        sound = stack.enter_context(soundfile.SoundFile(file, "r"))
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string.rstrip(".")) from None
    if not sound.frames:
        raise BrinellError(
            "its header counts no samples, as when a recorder is switched off while writing. "
            "Record again, or import it as raw data in a sound editor."
        )
    check_limit(sound.channels, MAX_CHANNELS, "channels")
    check_unpacked(sound.frames * sound.channels, size)

    def frames(start: int, stop: int) -> Floats:
        sound.seek(start)
        block: Floats = sound.read(stop - start, dtype="float32", always_2d=True).T
        return block

    channels: list[Values] = [Lazy(sound.frames, lambda start, stop: frames(start, stop)[0])]
    if sound.channels > 1:
        step = BLOCK // 16
        blocks = (frames(at, at + step) for at in range(0, sound.frames, step))
        channels = collect(blocks, sound.channels, Store(sound.frames * sound.channels))
    # A broadcast WAV has a description, two names, and then the date and the time.
    broadcast = chunks.get(b"bext", b"").decode("latin-1")
    settings = nearest_first(
        {"fs": sound.samplerate},
        settings_in_text(f"{sound.comment};{broadcast[:256].rstrip(chr(0))}"),
        {"recorded": re.sub(r"\D", "", broadcast[320:338]), "date": sound.date},
    )
    bits = re.fullmatch(r"PCM_\D?(\d+)", sound.subtype)
    counts = 2 ** (int(bits[1]) - 1) if bits else 1
    columns = [Column(None, values, settings=settings, counts=counts) for values in channels]
    notes: tuple[Note, ...] = ()
    if found := _CALIBRATION.search(chunks.get(b"CAL1", b"")):
        version, *sensitivities = filter(None, found.groups())
        amount, unit = _CALIBRATED_FOR[version]
        for at, (values, gain) in enumerate(zip(channels, map(int, sensitivities), strict=False)):
            columns[at] = Column(
                None, scaled(values, 2**23 * amount / gain), unit, settings=settings
            )
    elif b"CAL1" in chunks:
        notes = (Note("The file's calibration is of an unknown kind, and was not used."),)
    # A recorder that streams writes nearly the largest 32-bit size, as it cannot know the true one.
    sizes = [(int(promised), int(there)) for promised, there in _PROMISE.findall(sound.extra_info)]
    if any(there < promised and -promised % 2**31 > 2**16 for promised, there in sizes):
        notes += cut_short(f"its first {sound.frames / sound.samplerate:g} s were read")
    kind = f"{sound.format}, {sound.subtype_info}"
    return Table(kind, tuple(columns), notes, may_be_reshaped=False)


def _wav_chunks(stream: IO[bytes]) -> dict[bytes, bytes]:
    """Return the start of each chunk of a WAV file. libsndfile does not hand these out."""
    chunks: dict[bytes, bytes] = {}
    at, is_wav = 12, stream.read(4) in (b"RIFF", b"RF64", b"BW64")
    for _ in range(_MOST_CHUNKS if is_wav else 0):
        stream.seek(at)
        if len(head := stream.read(8)) == 8:
            name, size = struct.unpack("<4sI", head)
            chunks[name], at = stream.read(min(size, 512)), at + 8 + size + size % 2
    return chunks
