"""What people change through the server, and the report on a period."""

import os
import re
import time
from dataclasses import replace
from datetime import datetime
from html import unescape

import pytest

from benchmarks.live_rig import wait_until
from brinell.monitor.store import Journal, Store
from brinell.simulation.machine import simulate
from brinell.simulation.wav import write_wav


def state(client, name="pump"):
    return client.get("/api/point", params={"name": name}).json()


def add(client, kind, point="pump", **more):
    return client.post("/api/events", json={"point": point, "kind": kind, "text": "Seen"} | more)


def test_each_event_takes_effect_at_once_and_can_be_taken_back(editable):
    before = state(editable)
    seen = add(editable, "acknowledge", by="Ana").json()
    assert state(editable)["acknowledged"]["by"] == "Ana"
    assert 'name=pump"' not in editable.get("/?unacknowledged=true").text
    repair = add(editable, "repair").json()
    assert (before["alarm"], state(editable)["alarm"]) == ("danger", None)

    for event in (repair, seen):
        assert editable.delete(f"/api/events/{event['id']}?by=Ben").status_code == 200
    assert state(editable) == before
    log = editable.get("/api/events?name=pump").json()
    assert [(one["kind"], one["by"], one["taken_back_by"]) for one in log] == [
        ("acknowledge", "Ana", "Ben"),
        ("repair", None, "Ben"),
    ]
    assert editable.delete(f"/api/events/{seen['id']}").status_code == 404


def test_a_wrong_address_gets_a_remedy_that_suits_a_person_or_a_program(client):
    assert "address is complete" in client.get("/nowhere").text
    assert "address is complete" in client.get("/point").text
    assert "/docs lists" in client.get("/api/nowhere").json()["error"]


def test_a_bad_event_is_refused_and_changes_nothing(editable):
    for fields, status, cause in [
        ({"point": "pumpe"}, 404, "no point 'pumpe'"),
        ({"kind": "fix"}, 422, "'acknowledge', 'note' or 'repair'"),
        ({"text": ""}, 422, "text"),
        ({"text": "x" * 5000}, 422, "4000"),
        ({"text": "x" * 2_000_000}, 413, "too long"),
        ({"time": "yesterday"}, 422, "time"),
        ({"time": "0001-01-01T00:00"}, 422, "not plausible"),
        ({"time": "2999-01-01T00:00"}, 422, "not plausible"),
        ({"who": "Ana"}, 422, "who"),
    ]:
        answer = add(editable, **{"kind": "note"} | fields)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert editable.delete(f"/api/events/{2**70}").status_code == 404
    assert editable.get("/api/events").json() == []


def test_notes_and_repairs_are_marked_on_the_trend_as_text(editable, odd_name):
    add(editable, "note", text=odd_name, by=odd_name, time="2026-03-05T12:00")
    add(editable, "repair", time="2026-03-07T12:00")
    figure = editable.get("/figure/trend?name=pump")
    marked = {at for trace in figure.json()["figure"]["data"] for at in trace["x"]}
    assert {"2026-03-05T12:00:00.000", "2026-03-07T12:00:00.000"} <= marked
    for text in (figure.text, editable.get("/point?name=pump").text):
        assert "<b id" not in text


def sections(client, first, last):
    page = client.get("/report", params={"first": first, "last": last}).text
    return {
        name: [unescape(point) for point in re.findall(r'name=[^"]*">([^<]*)</a>', body)]
        for name, body in re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)
        if "<a " in body
    }


def test_the_report_sorts_a_period_into_new_worse_repaired_and_not_measured(editable, odd_name):
    assert sections(editable, "2026-03-01", "2026-03-08") == {}
    assert set(sections(editable, "2026-03-09", "2026-03-12")["new"]) == {"pump", "pump nde", "fan"}

    add(editable, "repair", time="2026-03-20T10:00")
    later = sections(editable, "2026-03-13", "2026-03-31")
    assert later["repaired"] == ["pump"]
    assert set(later["standing"]) == {"fan", "pump nde"}
    assert set(later["unmeasured"]) == {"pump", "pump nde", "fan", "blower", odd_name}

    saved = editable.get("/report?first=2026-03-13&last=2026-03-31&save=true")
    assert "attachment" in saved.headers["content-disposition"]
    assert not re.search("<script|<b id|href=.?/", saved.text)
    for query in ("first=2026-04-01&last=2026-03-01", "last=0001-01-02"):
        assert "is no period" in editable.get(f"/report?{query}").text


def test_an_old_alarm_is_worse_only_if_it_grew_within_the_period(editable, copy_of_plant):
    with Store(copy_of_plant, writable=True) as store, store.transaction():
        for point, level in (("fan", 0.35), ("pump", 0.62)):
            last = store.trend(point, evidence=False).history[-1].reading
            Journal(store).add(point, [replace(last, time=datetime(2026, 3, 20), level=level)])
    found = sections(editable, "2026-03-15", "2026-03-31")
    assert (found["worse"], set(found["standing"])) == (["fan"], {"pump", "pump nde"})
    assert "new" not in found


def test_a_database_that_cannot_be_written_is_shown_and_says_so(editable, monkeypatch):
    # Permissions do not bind the root user, as whom tests may run.
    monkeypatch.setattr(os, "access", lambda *_: False)
    page = editable.get("/point?name=pump").text
    assert "read-only" in page
    assert 'data-open="note"' not in page
    assert "read-only" in add(editable, "note").json()["error"]


def test_a_reading_whose_waveform_was_thinned_out_still_shows_its_spectra(editable, copy_of_plant):
    with Store(copy_of_plant, writable=True) as store, store.transaction():
        store.set_setting("keep_mb", 0.25)
        last = store.trend("pump", evidence=False).history[-1].reading
        snapshot = store.recording("pump")
        Journal(store).add("pump", [replace(last, time=datetime(2026, 3, 13))], snapshot=snapshot)
        thinned = min(
            at for at in store.kept_times("pump") if store.recording("pump", at).time != at
        )
    query = {"name": "pump", "time": thinned.isoformat(), "view": '{"kind": "waveform"}'}
    for compare in ("baseline", "waterfall", "2026-03-13T00:00:00"):
        answer = editable.get("/figure/reading", params=query | {"compare": compare}).json()
        assert (answer["time"], answer["view"]["kind"]) == (thinned.isoformat(), "velocity")
        assert "1× shaft" in answer["panels"]["peaks"]
        assert len(answer["figure"]["data"]) >= 2


def test_a_correction_is_laid_over_the_register_which_keeps_its_file(small_plant, tmp_path):
    register = (tmp_path / "register.csv").read_bytes()

    def change(**fields):
        return small_plant.patch("/api/point", json={"point": "Pump DE"} | fields)

    assert drop(small_plant, tmp_path, "pump.wav")["points"] == ["Pump DE"]
    assert state(small_plant, "Pump DE")["evidence"]["verdict"] != "outer"
    assert change(bearing="6205").status_code == 200
    evidence = state(small_plant, "Pump DE")["evidence"]
    assert (evidence["verdict"], round(evidence["rpm"], -1)) == ("outer", 1480)
    assert "owner Ana" in small_plant.get("/setup/point?name=Pump DE").text

    refusal = change(unit="gg").json()
    assert refusal["needs"] == ["unit"]
    assert change(machine_file=str(tmp_path / "register.csv")).status_code == 422
    assert change(machine=str(tmp_path / "private.toml")).status_code == 422
    assert change(bearing="").status_code == 200
    assert state(small_plant, "Pump DE")["evidence"]["bearing"]["bpfo"] == 3.1
    assert (tmp_path / "register.csv").read_bytes() == register


def test_points_and_machines_are_added_renamed_and_retired(editable):
    def names():
        return {point["point"] for point in editable.get("/api/points").json()}

    assert editable.post("/api/point", json={"point": "PUMP"}).status_code == 422
    assert editable.patch("/api/point", json={"point": "pmup", "rpm": "900"}).status_code == 404
    assert editable.post("/api/point", json={"point": "mixer", "rpm": "980"}).status_code == 200
    editable.patch("/api/point", json={"point": "blower", "new_name": "blower de"})
    editable.patch("/api/point", json={"point": "fan", "retired": True})
    assert names() & {"mixer", "blower de", "blower", "fan"} == {"mixer", "blower de"}
    assert len(state(editable, "blower de")["history"]) == 12

    machine = {"machine": "Pump 1", "toml": "[[shaft]]\nrpm = 1480\nvanes = 5"}
    assert editable.put("/api/machine", json=machine).status_code == 200
    assert "vane pass" in editable.get("/figure/reading?name=pump").json()["panels"]["overlays"]
    assert "vanes = 5</textarea>" in editable.get("/setup/machine?name=pump 1").text
    refusal = editable.put("/api/machine", json=machine | {"toml": "[[shaft]]\nvane = 5"})
    assert "Do you mean vanes?" in refusal.json()["error"]


def drop(client, folder, name, *, seed=0, saved="2026-03-01T10:00:00Z"):
    if not (sent := folder / f"{seed}.wav").exists():
        write_wav(simulate("outer", rate_hz=12_800, duration_s=1, seed=seed), sent)
    files = {"file": (name, sent.read_bytes())}
    fate = client.post("/api/route", files=files, data={"saved": saved}).json()
    deadline_s = time.monotonic() + 60
    while not (fate["points"] or fate["errors"]) and time.monotonic() < deadline_s:
        time.sleep(0.05)
        fate = client.get("/api/route", params={"path": fate["path"]}).json()
    return fate


def test_a_routes_file_keeps_its_date_and_never_replaces_last_months(small_plant, tmp_path):
    april = {"seed": 1, "saved": "2026-04-01T10:00:00Z"}
    fates = [drop(small_plant, tmp_path, "pump.wav", **when) for when in ({}, april, april, {})]
    assert [fate["points"] for fate in fates] == [["Pump DE"]] * 4
    assert len(list((tmp_path / "incoming").rglob("*.wav"))) == 2
    history = state(small_plant, "Pump DE")["history"]
    assert [result["reading"]["time"][:7] for result in history] == ["2026-03", "2026-04"]


def test_a_file_that_the_watcher_passes_over_is_named_on_the_plant_page(small_plant, tmp_path):
    (tmp_path / "incoming" / "minutes.txt").write_text("Nothing was decided.\n")
    wait_until(lambda: "minutes.txt" in small_plant.get("/").text)


def test_only_a_recording_is_kept_and_only_inside_the_folder(small_plant, tmp_path, pump_wav):
    manifest = f"path,rpm\n{pump_wav},1480\n".encode()
    before = set(tmp_path.rglob("*"))
    for name, content in [
        *((name, pump_wav.read_bytes()) for name in ("../a.wav", str(tmp_path / "a.wav"), ".a")),
        *((name, pump_wav.read_bytes()) for name in ("a/../../a.wav", "C:a.wav", "a" * 300)),
        ("manifest.csv", manifest),
        ("pump.toml", b"[[shaft]]"),
    ]:
        assert small_plant.post("/api/route", files={"file": (name, content)}).status_code == 422
    assert small_plant.get("/api/route", params={"path": "../a.db"}).status_code == 422
    assert not [path for path in set(tmp_path.rglob("*")) - before if ".db" not in path.name]


@pytest.mark.parametrize(
    ("find", "found"),
    [
        ("kuhlgeblase", ["blower"]),
        ("KÜHL ３", ["blower"]),  # noqa: RUF001
        ("nde  pump", ["pump nde"]),
        ("pump fan", []),
    ],
)
def test_search_ignores_accents_width_and_the_order_of_words(client, find, found):
    page = client.get("/", params={"find": find}).text
    assert re.findall(r'href="/point[^"]*">([^<]*)<', page) == found
