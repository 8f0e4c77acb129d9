"""`brinell serve` through real HTTP on loopback, and the reports that it and `diagnose` write."""

import json
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import psutil
import soundfile
from playwright.sync_api import sync_playwright

from benchmarks.harness import BRINELL, Row, time_call
from brinell.diagnosis.single import diagnose
from brinell.io.reading import read
from brinell.monitor.reading import Reading
from brinell.monitor.store import Journal, Store
from brinell.report.writing import render_report, write_report
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav

FACTS = {"rpm": "1480", "bearing": "6205"}
START = datetime(2024, 3, 1)
RATE_HZ = 25_600
ZOOMS = 16
# Presses + and waits until the finer waveform has been drawn. Returns each step's seconds.
ZOOM_IN_BROWSER = """async steps => {
    const taken = [];
    for (let step = 0; step < steps; step++) {
        const start = performance.now();
        plot.dispatchEvent(new KeyboardEvent("keydown", {key: "+"}));
        do await new Promise(requestAnimationFrame); while (viewer.ariaBusy);
        taken.push((performance.now() - start) / 1000);
    }
    return taken;
}"""


def measure(quick: bool = False) -> list[Row]:
    points, days, long_s = (1000, 20, 20) if quick else (1000, 730, 600)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fill_plant(folder / "plant.db", points, days)
        with serving(folder / "plant.db") as (client, server):
            rows = [*time_plant(client, points, days)]
            for duration_s in (2, long_s):
                write_wav(simulate("outer", duration_s=duration_s), folder / "pump.wav")
                rows += time_uploads(client, server, folder / "pump.wav", duration_s)
            rows += time_zooms(client, folder / "long.wav", 60 if quick else 3600)
        return [*rows, *time_reports(folder, [1, 171] if quick else [1, 171, 10_000])]


def fill_plant(path: Path, points: int, days: int) -> None:
    """Read each point daily, with a tenth of them ending in alarm.

    Point 0 is read hourly, and sends a waveform each week, of which its budget keeps what it can.
    """
    snapshot = simulate("outer")
    with Store(path, writable=True) as store:
        for number in range(points):
            hours = range(0, 24 * days, 24 if number else 1)
            growth = 1.5 if number % 10 == 0 else 1
            readings = [
                Reading(
                    time=START + timedelta(hours=hour),
                    level=growth ** max(0, hour / 24 - days + 6),
                    unit="g",
                    rate_hz=RATE_HZ,
                    rpm=1480,
                )
                for hour in hours
            ]
            step = len(readings) if number else 7 * 24
            with store.transaction():
                for start in range(0, len(readings), step):
                    Journal(store).add(
                        f"point {number}",
                        readings[start : start + step],
                        machine=f"machine {number // 4}",
                        snapshot=None if number else snapshot,
                    )


def time_plant(client: httpx.Client, points: int, days: int) -> Iterator[Row]:
    plant, point, quick = f"{points:,} points over {days} days", "name=point 0", "under 200 ms"
    yield time_page(client, f"plant page, {plant}", "/", target=quick)
    yield time_page(client, f"points as JSON, {plant}", "/api/points")
    yield time_page(client, f"worklist, {plant}", "/api/worklist.csv")
    last = (START + timedelta(days=days)).date()
    period = f"/report?first={last - timedelta(days=30)}&last={last}"
    yield time_page(client, f"report on 30 days, {plant}", period)
    yield time_page(client, f"point page, {24 * days:,} readings", f"/point?{point}")
    yield time_page(client, "its trend", f"/figure/trend?{point}")
    for kind in ("velocity", "acceleration", "envelope"):
        address = f"/api/spectrum?{point}&kind={kind}"
        yield time_page(client, f"its {kind} spectrum as JSON", address, target=quick)
    # Each is a reading that was not opened before, so that none comes from memory.
    times = re.findall(r'<option value="(\d[^"]+)"', client.get(f"/point?{point}").text)
    taken_s = [
        time_get(client, "/figure/reading", name="point 0", time=time)
        for time in list(dict.fromkeys(times))[:10]
    ]
    note = f"the slowest of {len(taken_s)}, of which the first loads the engine"
    yield Row(
        "HTTP opening a reading: diagnosis, peaks and figure", max(taken_s), target=quick, note=note
    )
    yield time_page(client, "its waterfall", f"/figure/reading?{point}&compare=waterfall")


def time_get(client: httpx.Client, path: str, **query: str) -> float:
    return client.get(path, params=query).raise_for_status().elapsed.total_seconds()


def time_zooms(client: httpx.Client, wav: Path, duration_s: int) -> Iterator[Row]:
    """Halve the view again and again, from the whole recording down to single impacts."""
    piece = simulate("outer", duration_s=10).samples
    with soundfile.SoundFile(wav, "w", RATE_HZ, 1, "FLOAT") as stream:
        for _ in range(duration_s // 10):
            stream.write(piece)
    with wav.open("rb") as stream:
        address = client.post("/diagnose", files={"file": stream}, data=FACTS).headers["location"]
    job = f"zooming a waveform of {duration_s} s"
    taken_s = [
        time_get(
            client,
            "/figure/upload",
            upload=httpx.URL(address).params["upload"],
            view=json.dumps({"kind": "waveform", "low": 0, "high": duration_s / 2**step}),
        )
        for step in range(ZOOMS + 1)
    ]
    note = f"the slowest of {ZOOMS}; the first view took {taken_s[0] * 1e3:.0f} ms"
    yield Row(f"HTTP {job}", max(taken_s[1:]), note=note)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(str(client.base_url.join(address)))
        page.get_by_role("radio", name="Waveform").check()
        page.wait_for_selector("#viewer:not([aria-busy]) .xtitle:has-text('Time')")
        taken_s = page.evaluate(ZOOM_IN_BROWSER, ZOOMS)
    note = (
        f"median of {ZOOMS}, from key to full detail; the slowest took {max(taken_s) * 1e3:.0f} ms"
    )
    yield Row(f"Chromium {job}", statistics.median(taken_s), note=note)


@contextmanager
def serving(database: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [*BRINELL, "serve", str(database), "--port", "0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(m[0] for line in server.stderr if (m := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=address, trust_env=False, timeout=600) as client:
                yield client, server
        finally:
            server.terminate()


def time_page(client: httpx.Client, job: str, path: str, target: str = "") -> Row:
    size_kb = len(client.get(path).raise_for_status().content) / 1e3
    mean_s = time_call(lambda: client.get(path).raise_for_status(), calls=10, repeats=1)
    return Row(f"HTTP {job}", mean_s, target=target, note=f"mean of 10; {size_kb:,.0f} kB")


def time_uploads(
    client: httpx.Client, server: psutil.Process, wav: Path, duration_s: float
) -> Iterator[Row]:
    """Time HTTP against the Python call on the same file, which is the least it could take."""
    for route, plots in (("diagnose", False), ("report", True)):

        def send(route: str = route) -> None:
            with wav.open("rb") as stream:
                answer = client.post(f"/api/{route}", files={"file": stream}, data=FACTS)
            assert re.search('"verdict":"outer"|<title>Outer-race', answer.text), answer.text[:500]

        def in_python(plots: bool = plots) -> object:
            result = diagnose(read(wav, **FACTS), plots=plots)
            return render_report([result]) if plots else result.to_json()

        yield Row(
            f"HTTP {route}, upload of {duration_s} s ({wav.stat().st_size / 1e6:.1f} MB)",
            time_call(send, repeats=3),
            "brinell in Python",
            time_call(in_python, repeats=3),
            note=f"the server holds {server.memory_info().rss / 1e6:.0f} MB afterwards",
        )


def time_reports(folder: Path, counts: list[int]) -> Iterator[Row]:
    result, page = diagnose(simulate("inner"), plots=True), folder / "report.html"
    for count in counts:
        batch = [replace(result, path=Path(f"route/{number}.wav")) for number in range(count)]
        seconds = time_call(lambda batch=batch: write_report(batch, page), repeats=3)
        yield Row(
            f"write_report of {count:,}", seconds, note=f"{page.stat().st_size / 1e3:,.0f} kB"
        )
