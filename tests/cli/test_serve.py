import os
import re
import signal
import subprocess
import sys

import httpx

from benchmarks.live_rig import wait_until
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav
from brinell.web.app import listen

TOKEN = "0123456789abcdef"


def test_it_serves_on_loopback_with_no_database_and_takes_its_token_from_the_environment(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "brinell", "serve", "--port", "0"],
        stderr=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"BRINELL_TOKEN": TOKEN},
    ) as server:
        try:
            said = server.stderr.readline() + server.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/", said)[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                assert client.get("/api/points").status_code == 401
                answer = client.get("/api/points", headers={"authorization": f"Bearer {TOKEN}"})
        finally:
            server.terminate()
    assert answer.json() == []
    assert "There is no plant.db yet" in said
    assert TOKEN not in said


def test_one_command_reads_a_folder_and_shows_it_until_ctrl_c(tmp_path):
    write_wav(simulate("outer", duration_s=1), tmp_path / "in" / "pump_2026-03-01.wav")
    (tmp_path / "own.csv").write_text("bearing,bpfo,bpfi\nMine,3.585,5.415")
    command = [sys.executable, "-m", "brinell", "serve", "--port", "0", "--watch", "in"]
    command += ["--catalogue", "own.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            address = next(m[0] for line in server.stderr if (m := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                wait_until(lambda: client.get("/api/points").json())
                spectrum = client.get("/api/spectrum?name=pump").json()
                facts = {"rpm": "1480", "bearing": "Mine"}
                files = {"file": next((tmp_path / "in").iterdir()).read_bytes()}
                client.post("/api/diagnose", files=files, data=facts).raise_for_status()
                client.patch("/api/point", json={"point": "pump"} | facts).raise_for_status()
                wait_until(lambda: client.get("/api/points").json()[0]["verdict"] == "outer")
        finally:
            server.send_signal(signal.SIGINT)
    assert (spectrum["time"], server.returncode) == ("2026-03-01T00:00:00", 0)


def test_a_busy_port_is_explained(run):
    with listen("127.0.0.1", 0) as taken:
        assert "another --port" in run("serve", "--port", taken.getsockname()[1], status=1).stderr


def test_another_address_is_refused_without_a_token_before_anything_listens(run, monkeypatch):
    monkeypatch.delenv("BRINELL_TOKEN", raising=False)
    # No socket can have this port, so nothing would listen even if the rule failed.
    assert "needs a token" in run("serve", "--host=0.0.0.0", "--port=70000", status=1).stderr
