"""Starting helper processes, which ignore Ctrl-C and never outlive their parent."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from brinell.process import BLAS_THREADS, keep_freed_memory

_IDLE_TIMEOUT_S = 60
_ORPHAN_POLL_S = 0.5
# In a helper process, the function and the flag that it was started with.
_handed: list[Any] = []
_dismissals: list[Any] = []


class Pool(NamedTuple):
    """Helper processes, and a function that ends them and abandons their work."""

    executor: Executor
    dismiss: Callable[[], None]


def start_pool(count: int, *, threads: int = 1, handed: object = None) -> Pool:
    """Start new interpreters, each with so many `threads`. `call_handed` calls `handed` there."""
    # Unlike multiprocessing, loky does not run a user's script again in each new process.
    import loky

    executor = loky.ProcessPoolExecutor(
        count,
        timeout=_IDLE_TIMEOUT_S,
        env=dict.fromkeys((*BLAS_THREADS, "LOKY_MAX_CPU_COUNT"), str(threads)),
        initializer=_start_helper,
        initargs=(handed, os.getpid()),
    )
    return Pool(executor, partial(executor.shutdown, kill_workers=True))


def fork_pool(count: int) -> Pool:
    """Start copies of this process, which is safe only where `process.may_fork` says so."""
    # loky would later replace a helper, by forking from a process that has threads by then.
    context = multiprocessing.get_context("fork")
    dismissal = context.RawValue(ctypes.c_bool)
    executor = ProcessPoolExecutor(count, context, _start_fork, (dismissal, os.getpid()))

    def dismiss() -> None:
        # This executor would wait for ever on a helper that was killed while it sent a result.
        dismissal.value = True
        executor.shutdown(cancel_futures=True)

    return Pool(executor, dismiss)


def is_dismissed() -> bool:
    """Whether this process is a forked helper whose work is no longer wanted."""
    return any(dismissal.value for dismissal in _dismissals)


def call_handed(number: int) -> None:
    _handed[0](number)


def _start_fork(dismissal: object, parent_id: int) -> None:
    _dismissals.append(dismissal)
    _start_helper(None, parent_id)


def _start_helper(handed: object, parent_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(parent_id,), daemon=True).start()
    keep_freed_memory()
    _handed.append(handed)


def _end_with_parent(parent_id: int) -> None:
    """A parent that is killed cannot dismiss its helpers."""
    # Windows keeps a dead parent's id, and has a handle to wait on instead.
    if sys.platform == "win32" and (parent := multiprocessing.parent_process()):
        parent.join()
    else:
        while os.getppid() == parent_id:
            time.sleep(_ORPHAN_POLL_S)
    os._exit(1)
