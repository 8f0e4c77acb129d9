import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft

from brinell.signal.fourier import envelope_of, fast_length_from, fast_length_within, irfft, rfft

# Lengths that are dealt into 4, 5, 6 and 9 rows, of even and odd size, and some that are not dealt.
LENGTHS = st.sampled_from([1, 7, 100, 4096, 4100, 5625, 6250, 4374, 6561, 4099])
ROWS = st.sampled_from([(), (1,), (3,), (2, 1), (5,), (2, 3)])
TYPES = st.sampled_from([np.float32, np.float64])


def assert_same(ours, theirs):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert np.abs(ours - theirs).max() <= 30 * np.finfo(ours.dtype).eps * np.abs(theirs).max()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(ROWS, LENGTHS, st.none() | LENGTHS, st.none() | st.integers(1, 4000), TYPES)
def test_transforms_are_scipys(rows, size, length, bins, dtype):
    waves = np.random.default_rng(size).normal(size=(*rows, size)).astype(dtype)
    kept = waves.copy()
    assert_same(rfft(waves, length, bins=bins), fft.rfft(waves, length)[..., :bins])
    spectra = waves + 1j * waves[..., ::-1]
    assert_same(envelope_of(spectra, length), np.abs(fft.ifft(spectra, length)))
    assert_same(irfft(spectra, length or size), fft.irfft(spectra, length or size))
    assert np.array_equal(waves, kept)


@given(st.integers(1, 2**33))
def test_fast_lengths_are_scipys(length):
    assert fast_length_from(length) == fft.next_fast_len(length, real=True)
    assert fast_length_within(length) == fft.prev_fast_len(length, real=True)


@pytest.mark.parametrize("module", ["brinell.cli.diagnose", "brinell.cli.info"])
def test_a_short_command_does_not_import_scipy(module):
    check = f"import sys, {module}; sys.exit('scipy' in sys.modules)"
    assert not subprocess.run([sys.executable, "-c", check]).returncode
