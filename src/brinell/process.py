"""Settings of the whole process, for the command and its helpers."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_is_for_batches = False


def dedicate_to_batches() -> None:
    """Set this process up to work through recordings. Call it before NumPy is imported."""
    global _is_for_batches
    _is_for_batches = True
    # On matrices this small, BLAS's own threads only spin and take cores from other recordings.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    keep_freed_memory()


def may_fork() -> bool:
    """Whether a copy of this process can serve as a helper, which then need import nothing.

    That is safe only on Linux, and only if no other thread can hold a lock.
    """
    threads = Path("/proc/self/task").glob("*")
    return _is_for_batches and sys.platform == "linux" and len(list(threads)) == 1


@cache
def keep_freed_memory() -> None:
    """Stop glibc from returning each large array's memory, which the next must fault in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for setting, megabytes in ((trim_threshold, 128), (top_pad, 64), (mmap_threshold, 32)):
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)


@contextmanager
def importing_for_good() -> Iterator[None]:
    """Spare the garbage collector from ever searching what is made within this."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
