"""One function over many items: on this machine's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib import import_module
from itertools import starmap
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from brinell.errors import BrinellError, require_extra
from brinell.pools import Pool, call_handed, fork_pool, is_dismissed, start_pool
from brinell.process import may_fork

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads start at once but share the interpreter. A new process takes as long to start as this
# many recordings take to diagnose.
_ITEMS_FOR_A_PROCESS = 32
# This many are worth handing to a process that is running already, or is a fork of this one.
_ITEMS_FOR_A_READY_ONE = 8
# A few files may be very long ones, of which only so many should be in memory at once.
_FEW_JOBS = 4
_LARGEST_CHUNK = 16
_CONNECT_TIMEOUT_S = 5
_WAIT_FOR_WORKERS_S = 60
_AHEAD_ON_CLUSTER = 1000


@cache
def core_count() -> int:
    """Return how many cores this process may use, within a container's or a job's limits."""
    import loky

    return int(loky.cpu_count())


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    if_lost: Callable[[Item], Result] | None = None,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in the order of `items`, as results come in.

    `jobs` is the most to run at once here, by default one a core. With `scheduler`, the address
    of a Dask scheduler, its workers run them instead: a dead worker's items go to another, and
    `if_lost` gives the result for one that kills several. Function, items and results must pickle.

    >>> list(map_in_order(abs, [-3, 2, -1], jobs=2))
    [3, 2, 1]
    """
    if jobs is not None and jobs < 1:
        raise BrinellError(f"The number of jobs must be 1 or more, not {jobs}.", needs=("jobs",))
    items = list(items)
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler, if_lost)
        return
    kept = _kept.get()
    is_forking = not kept and may_fork()
    items_each = _ITEMS_FOR_A_READY_ONE if is_forking else _ITEMS_FOR_A_PROCESS
    with (
        nullcontext(kept) if kept else _Helpers(fork_pool if is_forking else start_pool) as helpers
    ):
        if jobs == 1 or len(items) <= (_ITEMS_FOR_A_READY_ONE if kept else 1):
            yield from map(function, items)
        elif kept:
            yield from helpers.map(function, items, jobs or min(core_count(), _FEW_JOBS))
        elif (most := len(items) // items_each) > 1:
            yield from helpers.map(function, items, min(jobs or core_count(), most))
        else:
            with ThreadPoolExecutor(jobs or min(core_count(), _FEW_JOBS)) as threads:
                yield from threads.map(function, items)


def run_each(function: Callable[[int], object], count: int, *, jobs: int | None) -> Iterator[None]:
    """Call `function` with each number under `count`, and yield whenever a call has finished.

    This is for calls that are few, long and unequal. Each helper gets `function`, which may hold
    much data, only once, and takes one number at a time.
    """
    jobs = min(jobs or core_count(), count)
    if jobs <= 1:
        for number in range(count):
            function(number)
            yield
        return
    pool = start_pool(jobs, threads=max(core_count() // jobs, 1), handed=function)
    try:
        for future in as_completed([pool.executor.submit(call_handed, at) for at in range(count)]):
            yield future.result()
    except BrokenExecutor as error:
        raise BrinellError(
            "A helper process died, most likely for lack of memory. Run it again with fewer jobs.",
            needs=("jobs",),
        ) from error
    finally:
        pool.dismiss()


@contextmanager
def keeping_helpers() -> Iterator[None]:
    """Within this, helper processes outlast each `map_in_order`, so small batches use them too."""
    with _Helpers(start_pool) as helpers:
        token = _kept.set(helpers)
        try:
            yield
        finally:
            _kept.reset(token)


class _Helpers(ExitStack):
    """Processes that share the work. They start on first need, and end on exit."""

    def __init__(self, start: Callable[[int], Pool]) -> None:
        super().__init__()
        self._start = start
        self._pool: Pool | None = None
        self.callback(self._dismiss)
        # On matrices this small, BLAS's own threads only spin and take cores from other items.
        self.enter_context(threadpool_limits(1))

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], jobs: int
    ) -> Iterator[Result]:
        """Work here too, so that no time is lost while the helpers start, or if one dies."""
        if jobs > 1 and self._pool is None:
            self._pool = self._start(jobs - 1)
        handed_out: list[Future[list[Result]]] = []

        def collect(future: Future[list[Result]], chunk: Sequence[Item]) -> list[Result]:
            try:
                return future.result()
            except BrokenExecutor:
                self._dismiss()
                return _map_list(function, chunk)

        def start(chunk: Sequence[Item]) -> Callable[[], list[Result]]:
            handed_out[:] = [future for future in handed_out if not future.done()]
            if self._pool and len(handed_out) < 2 * (jobs - 1):
                try:
                    handed_out.append(self._pool.executor.submit(_map_list, function, chunk))
                    return partial(collect, handed_out[-1], chunk)
                except BrokenExecutor:
                    self._dismiss()
            return partial(_same, _map_list(function, chunk))

        for results in _ahead(map(start, _chunks(items, jobs)), 16 * jobs):
            yield from results()

    def _dismiss(self) -> None:
        if self._pool:
            self._pool.dismiss()
        self._pool = None


_kept: ContextVar[_Helpers | None] = ContextVar("kept", default=None)


def _chunks(items: Sequence[Item], jobs: int) -> Iterator[Sequence[Item]]:
    """Cut `items` ever finer towards the end, so that all finish together."""
    start = 0
    while start < len(items):
        size = min(max((len(items) - start) // (8 * jobs), 1), _LARGEST_CHUNK)
        yield items[start : start + size]
        start += size


def _map_list(function: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    return [function(item) for item in chunk if not is_dismissed()]


def _ahead(started: Iterable[Item], count: int) -> Iterator[Item]:
    """Pass on work as it is started, `count` behind, so that memory stays flat."""
    waiting: deque[Item] = deque()
    for work in started:
        waiting.append(work)
        if len(waiting) >= count:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _on_cluster(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    scheduler: str,
    if_lost: Callable[[Item], Result] | None,
) -> Iterator[Result]:
    require_extra("cluster", "distributed", feature="A Dask scheduler")
    from distributed.scheduler import KilledWorker

    with _connect(scheduler) as client:
        # The function, which may hold a model, travels once. Arguments are bound beforehand,
        # since Dask would take lists and tuples in them for tasks.
        shared = client.submit(partial(_same, function), pure=False)

        def start(item: Item) -> tuple[Item, Any]:
            return item, client.submit(partial(_apply, item), shared, pure=False)

        def finish(item: Item, future: Any) -> Any:
            # Dask blames every item that a dead worker held, so each gets a second chance.
            with suppress(KilledWorker):
                return _wait_for(future, client)
            try:
                return _wait_for(start(item)[1], client)
            except KilledWorker:
                if if_lost is None:
                    raise
                return if_lost(item)

        try:
            yield from starmap(finish, _ahead(map(start, items), _AHEAD_ON_CLUSTER))
        except (CancelledError, ImportError, OSError) as error:
            raise BrinellError(
                f"The Dask cluster at {scheduler} stopped working: {error}. Check that its "
                "scheduler and workers run, with the same version of brinell."
            ) from error


def _connect(scheduler: str) -> Any:
    import asyncio

    dask: Any = import_module("distributed")

    async def greet() -> None:
        security = dask.Security().get_connection_args("client")
        async with dask.rpc(scheduler, connection_args=security) as remote:
            await asyncio.wait_for(remote.identity(), _CONNECT_TIMEOUT_S)

    # A Client waits for ever on a port that is no scheduler's, such as its dashboard's.
    try:
        with ThreadPoolExecutor(1) as thread:  # In a notebook, this thread has a running loop.
            thread.submit(asyncio.run, greet()).result()
    except Exception as error:
        raise BrinellError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {str(error) or 'no answer'}. Give "
            "the address that the scheduler prints, such as tcp://127.0.0.1:8786."
        ) from error
    return dask.Client(scheduler, set_as_default=False)


def _wait_for(future: Any, client: Any) -> Any:
    while not future.done():
        with suppress(TimeoutError):
            return future.result(timeout=5)
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_S)
    return future.result()


def _same(value: Item) -> Item:
    return value


def _apply(item: Item, function: Callable[[Item], Result]) -> Result:
    # As on this machine. With more threads, BLAS also rounds the last digit differently.
    with threadpool_limits(1):
        return function(item)
