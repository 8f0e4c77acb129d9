import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brinell
from brinell import BrinellError, Model, Recording

BARE_RUNTIME = """
import json, sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
card = json.loads(session.get_modelmeta().custom_metadata_map["brinell.card"])
windows = numpy.load(sys.argv[2]).reshape(-1, card["window"])
print(json.dumps(session.run(["probabilities"], {"windows": windows})[0].tolist()))
"""


def machine(fault, **settings):
    return brinell.simulate(fault, **{"rate_hz": 12_000, "duration_s": 3} | settings)


@pytest.fixture(scope="module")
def model():
    return brinell.train([machine("healthy"), machine("outer")], method="scnn")


def test_bare_onnx_runtime_in_a_new_process_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    recording = machine("outer", severity=0.2, seed=5, duration_s=40 * 2048 / 12_000)
    np.save(tmp_path / "raw.npy", recording.samples)
    command = [sys.executable, "-c", BARE_RUNTIME, tmp_path / "m.onnx", tmp_path / "raw.npy"]
    result = subprocess.run(command, capture_output=True, check=True)
    assert not result.stderr
    ours = Model.load(tmp_path / "m.onnx").probabilities(model.windows(recording))
    np.testing.assert_allclose(json.loads(result.stdout), ours, atol=1e-6)


def test_blocks_and_threads_change_no_answer(model):
    windows = model.windows(machine("outer", severity=0.2, duration_s=30))
    one_by_one = np.concatenate([model.probabilities(window) for window in windows])
    np.testing.assert_allclose(model.probabilities(windows), one_by_one, atol=1e-5)


@given(where=st.floats(0, 0.999), cut=st.booleans())
def test_a_damaged_file_is_refused_wherever_the_damage_is(model, where, cut):
    content = bytearray(model.content)
    position = 16 + int(where * (len(content) - 16))
    content[position] ^= 0x10
    with pytest.raises(BrinellError):
        Model(bytes(content[:position] if cut else content))


def test_a_file_saved_again_by_another_tool_still_opens(model):
    proto = onnx.load_from_string(model.content)
    proto.metadata_props.add(key="owner", value="pump house")
    assert Model(proto.SerializeToString()).card == model.card


def test_a_foreign_or_newer_model_is_named_as_such(model):
    proto = onnx.load_from_string(model.content)
    card = next(entry for entry in proto.metadata_props if entry.key == "brinell.card")
    card.value = json.dumps(json.loads(card.value) | {"format_version": 99})
    with pytest.raises(BrinellError, match="Upgrade brinell"):
        Model(proto.SerializeToString())
    del proto.metadata_props[:]
    with pytest.raises(BrinellError, match="without a brinell card"):
        Model(proto.SerializeToString())


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (Recording(np.sin(np.arange(9000)), 8000), "8000 Hz is too low"),
        (Recording(np.sin(np.arange(8000)), 48_000), "shorter than one window"),
        (Recording(np.full(9000, 0.9), 12_000), "flat"),
    ],
)
def test_an_unusable_recording_is_refused_with_the_reason(model, recording, message):
    with pytest.raises(BrinellError, match=message):
        model.judge(recording)


@pytest.mark.parametrize("count", [1, 200])
def test_a_nan_window_gets_no_answer(model, count):
    windows = np.ones((count, 2048))
    windows[-1, 7] = np.nan
    with pytest.raises(BrinellError, match="NaN"):
        model.predict(windows)


def test_judging_with_templates_does_not_import_onnx():
    script = (
        "import sys, brinell;"
        "brinell.Model.load(sys.argv[1]).judge(brinell.simulate('outer', rate_hz=4000));"
        "sys.exit('onnx' in sys.modules)"
    )
    stored = Path(__file__).with_name("format_1.onnx")
    subprocess.run([sys.executable, "-c", script, stored], check=True)


def test_a_model_travels_to_workers(model):
    assert pickle.loads(pickle.dumps(model)).content == model.content


def test_a_model_of_format_1_opens_judges_and_adapts():
    """Every later release must pass this. The file was trained on simulated recordings."""
    stored = Model.load(Path(__file__).with_name("format_1.onnx"))
    assert (stored.card.classes, stored.card.window) == (("healthy", "outer"), 256)
    assert stored.card.validation.held_out == "time"
    fresh = [machine(fault, rate_hz=4000, seed=9) for fault in stored.card.classes]
    assert [stored.judge(each).verdict for each in fresh] == ["healthy", "outer"]
    assert stored.judge(Recording(np.sin(np.arange(9000)), 4000)).verdict == "unknown"
    assert brinell.adapt(stored, fresh).classes_found == {"healthy": 1, "outer": 1}


def test_a_model_of_format_2_that_reads_the_physics_still_names_every_class():
    """Every later release must pass this. The file was trained on simulated recordings."""
    stored = Model.load(Path(__file__).with_name("format_2.onnx"))
    assert (stored.card.method, len(stored.card.classes)) == ("orders", 4)
    fresh = [machine(fault, rpm=1750, machine_seed=9) for fault in stored.card.classes]
    assert tuple(stored.judge(each).verdict for each in fresh) == stored.card.classes
