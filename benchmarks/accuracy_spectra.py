"""Verdicts from spectra alone, made from the public recordings as a route collector would.

Run: python -m benchmarks.accuracy_spectra
"""

from collections import Counter

import numpy as np
from scipy import signal

from benchmarks.harness import DATA
from benchmarks.tables import write_tables
from brinell.diagnosis.single import diagnose
from brinell.io.reading import load
from brinell.machine.geometry import PARTS
from brinell.recording import Spectrum

TOP_HZ, LINES = 1000, 1600


def as_spectrum(recording, *, is_envelope):
    """Averaged, with a Hann window. The envelope is that of all above 2 kHz."""
    samples, rate_hz = recording.samples.astype(float), recording.rate_hz
    if is_envelope:
        high = signal.sosfilt(signal.butter(4, 2000, "high", fs=rate_hz, output="sos"), samples)
        samples = np.abs(signal.hilbert(high))
    length = min(samples.size, round(rate_hz * LINES / TOP_HZ))
    freqs_hz, power = signal.welch(samples, rate_hz, nperseg=length, scaling="spectrum")
    kept = freqs_hz <= TOP_HZ
    return Spectrum(
        freqs_hz[kept], power[kept] ** 0.5, is_envelope=is_envelope, **recording.known()
    )


def outcome(label, diagnosis):
    is_damaged, verdict = label in PARTS, diagnosis.verdict
    if verdict in PARTS:
        return "right part" if verdict == label else "wrong part" if is_damaged else "false alarm"
    if diagnosis.evidence.obstacle == "unmatched":
        return "damaged, unexplained lines" if is_damaged else "sound, unexplained lines"
    return "damaged, no verdict" if is_damaged else "sound, no verdict"


def spectra():
    recordings = load(DATA / "known_faults.csv")
    counts = [
        Counter(
            outcome(one.label, diagnose(as_spectrum(one, is_envelope=kind))) for one in recordings
        )
        for kind in (False, True)
    ]
    yield "Outcome", "Ordinary spectrum", "Envelope spectrum"
    for name in sorted({*counts[0], *counts[1]}):
        yield name, *(str(count[name]) for count in counts)


if __name__ == "__main__":
    write_tables("formats.md", [spectra])
