import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from brinell import BrinellError
from brinell.parallel import keeping_helpers, map_in_order
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav


@pytest.mark.parametrize("jobs", [None, 1, 3])
def test_results_keep_their_order_whatever_finishes_first(jobs):
    def slow_at_first(number):
        time.sleep(0.02 if number % 7 == 0 else 0)
        return -number

    assert list(map_in_order(slow_at_first, range(30), jobs=jobs)) == [-n for n in range(30)]


def test_a_large_batch_is_shared_with_another_process_which_then_ends():
    numbers, pids = zip(*map_in_order(lambda n: (n, os.getpid()), range(500), jobs=2), strict=True)
    assert list(numbers) == list(range(500))
    (helper,) = set(pids) - {os.getpid()}
    assert os.getpid() in pids and not psutil.pid_exists(helper)


def test_the_work_of_a_helper_that_dies_is_done_here():
    here = os.getpid()

    def fatal_elsewhere(number):
        return number if os.getpid() == here else os._exit(1)

    assert list(map_in_order(fatal_elsewhere, range(500), jobs=2)) == list(range(500))


def test_kept_helpers_serve_small_batches_and_a_dead_one_is_replaced():
    def helpers():
        return set(map_in_order(lambda _: os.getpid(), range(20), jobs=2)) - {os.getpid()}

    with keeping_helpers():
        (first,) = helpers()
        assert helpers() == {first}
        psutil.Process(first).kill()
        assert helpers() == set()
        (second,) = helpers()
    assert second != first and not psutil.pid_exists(second)


@pytest.fixture
def batch(tmp_path):
    """The command at work on a large batch, and its helper, which on Linux is a fork of it."""
    for seed, fault in enumerate(["outer", "healthy"]):
        write_wav(simulate(fault, seed=seed, duration_s=1), tmp_path / f"{seed}.wav")
    rows = (f"{number % 2}.wav,1480,6205,{number}" for number in range(160))
    (tmp_path / "all.csv").write_text("\n".join(["path,rpm,bearing,point", *rows]))
    command = [sys.executable, "-m", "brinell", "diagnose", "all.csv", "--json", "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        # Its results fill the pipe, so it cannot finish before they are read.
        while not process.children():
            assert process.poll() is None
            time.sleep(0.01)
        helper, *others = process.children()
        if sys.platform != "linux":
            process.kill()
            pytest.skip("Only Linux forks.")
        assert not others and helper.cmdline() == process.cmdline()
        yield process, helper


def test_a_killed_fork_loses_no_result(batch):
    process, helper = batch
    helper.kill()
    rows = [json.loads(line) for line in process.communicate()[0].splitlines()]
    assert [row["point"] for row in rows] == [str(number) for number in range(160)]
    assert [row["verdict"] for row in rows] == ["outer", "no_fault"] * 80


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_fork_ends_with_the_command(batch, how):
    process, helper = batch
    process.stdout.readline()
    process.send_signal(getattr(signal, how))
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[how]
    with suppress(psutil.NoSuchProcess):
        while helper.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)


def test_no_jobs_is_refused():
    with pytest.raises(BrinellError, match="jobs must be 1 or more"):
        list(map_in_order(abs, [1], jobs=0))


def test_a_bad_scheduler_address_gets_a_message(run):
    result = run("diagnose", "pump.wav", "--scheduler", "tcp://127.0.0.1:port", status=1)
    assert "Cannot reach a Dask scheduler" in result.stderr


@pytest.fixture(scope="module")
def cluster():
    """A scheduler on loopback, and a function that starts a worker process of it."""
    from dask import config
    from distributed import LocalCluster

    workers = []
    settings = {"distributed.scheduler.allowed-failures": 0}
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        config.set(settings),
        LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as local,
    ):

        def start_workers(count):
            command = [
                *(sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address),
                *("--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"),
                *("--dashboard-address", "127.0.0.1:0"),
            ]
            alive = [worker for worker in workers if worker.poll() is None]
            for _ in range(count - len(alive)):
                alive.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
                workers.append(alive[-1])
            local.wait_for_workers(count, timeout=120)
            return alive

        try:
            yield local.scheduler_address, start_workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_batch_on_a_cluster_equals_a_local_one(cluster, run, tmp_path):
    address, start_workers = cluster
    workers = start_workers(2)
    for seed, fault in enumerate(["outer", "healthy", "inner"]):
        write_wav(simulate(fault, seed=seed), tmp_path / f"{seed}.wav")
    command = ("diagnose", "0.wav", "1.wav", "2.wav", "--rpm", 1480, "--bearing", 6205, "--json")
    rows = run(*command, "--scheduler", address, cwd=tmp_path).rows
    assert [row["verdict"] for row in rows] == ["outer", "no_fault", "inner"]
    for row, local in zip(rows, run(*command, cwd=tmp_path).rows, strict=True):
        assert all(row[key] == local[key] for key in ("path", "why", "findings", "levels"))
    listening = {
        connection.laddr.ip
        for pid in (os.getpid(), *(worker.pid for worker in workers))
        for connection in psutil.Process(pid).net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}


def test_a_cluster_can_be_used_under_a_running_loop_as_in_a_notebook(cluster):
    async def cell():
        return list(map_in_order(abs, [-1, 2], scheduler=address))

    address, start_workers = cluster
    start_workers(2)
    assert asyncio.run(cell()) == [1, 2]


def test_a_worker_killed_mid_run_loses_and_doubles_nothing(cluster):
    address, start_workers = cluster
    workers = {worker.pid: worker for worker in start_workers(2)}

    def work(number):
        time.sleep(0.03)
        return number, os.getpid()

    results = map_in_order(work, range(60), scheduler=address)
    first = next(results)
    workers.pop(first[1]).kill()
    numbers, pids = zip(first, *results, strict=True)
    assert list(numbers) == list(range(60))
    assert set(pids[-10:]) == set(workers)


def test_an_item_that_kills_its_workers_does_not_stop_the_rest(cluster):
    address, start_workers = cluster
    start_workers(3)

    def work(number):
        return os._exit(1) if number == 2 else number

    results = map_in_order(work, range(8), scheduler=address, if_lost=lambda number: "lost")
    assert list(results) == [0, 1, "lost", 3, 4, 5, 6, 7]
