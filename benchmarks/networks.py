"""Training and inference of both networks, beside tuned PyTorch.

Each side runs in a process of its own, through `python -m benchmarks.networks SIDE ...`.
"""

import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import brinell
from benchmarks.harness import BRINELL, DATA, Row, time_call, time_command

LOADS = [DATA / "cwru" / f"load{load}.csv" for load in (1, 2, 3)]
# Name: inputs, windows, batch size, epochs. 1D-SCNN's is the paper's whole run. The epochs are
# the defaults, since brinell ends a run with a few more steps for its normalization statistics.
RUNS = {"scnn": (1024, 700, 100, 200), "wfk_cnn": (2048, 2560, 256, 20)}
WINDOW, BATCH = 2048, 1024


def _noise(count: int, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng(0).standard_normal((count, inputs), "f4"), np.arange(count) % 10


def _inference(name: str, function, windows) -> dict[str, float]:
    one = windows[:1]
    return {
        f"{name} one": time_call(lambda: function(one), calls=300),
        f"{name} batch": time_call(lambda: function(windows), calls=5) / len(windows),
    }


def _our_training(repeats: str) -> dict[str, float]:
    from brinell.learn.networks import network
    from brinell.learn.networks.fit import fit_network

    seconds = {}
    for name, (inputs, count, batch_size, epochs) in RUNS.items():
        declared, settings = (
            getattr(network, name)(10),
            {"epochs": epochs, "batch_size": batch_size},
        )
        fit = partial(fit_network, declared, *_noise(count, inputs), seed=0, **settings)
        seconds[f"{name} train"] = time_call(fit, repeats=int(repeats)) / (count * epochs)
    return seconds


def _our_inference(folder: str) -> dict[str, float]:
    from brinell.model.graph import GraphBuilder
    from brinell.model.runtime import Runtime

    models = {name: brinell.Model.load(Path(folder, f"{name}.onnx")) for name in RUNS}
    graph, bins = GraphBuilder(WINDOW), WINDOW // 2
    fourier = Runtime.of(graph.finish({"power": (graph.power_spectrum(graph.input, bins), bins)}))
    runners = {name: model.probabilities for name, model in models.items()}
    runners["fourier"] = lambda windows: fourier.run(windows, "power")

    # The model was trained on the second load.
    model = models["wfk_cnn"]
    real = [np.concatenate(list(map(model.windows, brinell.load(load)))) for load in LOADS]
    quantized = Runtime(_in_8_bits(model, real.pop(1), Path(folder)))
    runners["int8"] = lambda windows: quantized.run(windows, "probabilities")[0]
    others = np.concatenate(real)
    changed = runners["int8"](others).argmax(1) != model.probabilities(others).argmax(1)

    figures = {"int8 changed": int(changed.sum()), "int8 compared": len(changed)}
    for name, runner in runners.items():
        figures |= _inference(name, runner, _noise(BATCH, WINDOW)[0])
    return figures


def _in_8_bits(model: brinell.Model, calibration: np.ndarray, folder: Path) -> bytes:
    """Quantize the convolutions. Weights get 7 bits, or sums would saturate without VNNI."""
    import onnxruntime
    from onnxruntime import quantization

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folder / "folded.onnx")
    onnxruntime.InferenceSession(model.content, options)
    quantization.quantize_static(
        folder / "folded.onnx",
        folder / "int8.onnx",
        SimpleNamespace(get_next=partial(next, iter([{"windows": calibration}]), None)),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "Relu", "MaxPool"],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,
    )
    return (folder / "int8.onnx").read_bytes()


def _pytorch(repeats: str) -> dict[str, dict[str, float]]:
    """Return each job's seconds for each way of running PyTorch."""
    import torch

    from benchmarks import torch_peers

    warnings.simplefilter("ignore")
    ways: dict[str, dict[str, float]] = {}
    windows = torch.from_numpy(_noise(BATCH, WINDOW)[0])
    for name, (inputs, count, batch_size, epochs) in RUNS.items():
        x, y = map(torch.from_numpy, _noise(count, inputs))
        eager = getattr(torch_peers, name)()
        for way, network in {"eager": eager, "torch.compile": torch.compile(eager)}.items():
            torch_peers.train(network, x, y, epochs=1, batch_size=batch_size)
            ways.setdefault(f"{name} train", {})[way] = min(
                torch_peers.train(network, x, y, epochs=epochs, batch_size=batch_size)
                for _ in range(int(repeats))
            )
        runners = torch_peers.ways_to_infer(eager, windows[:1], spectrum=name == "scnn")
        with torch.inference_mode():
            for way, runner in runners.items():
                timed = _inference(name, partial(torch_peers.in_blocks, runner), windows)
                for job, seconds in timed.items():
                    ways.setdefault(job, {})[way] = seconds
    return ways


def _arithmetic_floors() -> dict[str, float]:
    """Time WFK-CNN's multiplications for a window, at the pace of the best float32 product here."""
    import jax
    import torch

    from brinell.learn.networks.network import Conv, wfk_cnn

    square = _noise(2048, 2048)[0]
    as_jax, as_torch = jax.numpy.asarray(square), torch.from_numpy(square)
    products = (lambda: (as_jax @ as_jax).block_until_ready(), lambda: as_torch @ as_torch)
    each_s = min(map(time_call, products)) / len(square) ** 3
    network = wfk_cnn(10)
    counts = [
        inputs * outputs * (layer.steps(length) if isinstance(layer, Conv) else 1)
        for (layer, length, _), (inputs, outputs) in zip(
            network.shapes(), network.kernel_shapes(), strict=True
        )
    ]
    # Training adds each layer's two gradients, but none for the inputs of the first.
    return {"batch": each_s * sum(counts), "train": each_s * (3 * sum(counts) - counts[0])}


def _side(function, *arguments: object, env: dict[str, str] | None = None) -> dict:
    command = (sys.executable, "-m", "benchmarks.networks", function.__name__, *arguments)
    return json.loads(time_command(*command, env=env).stdout)


def measure(quick: bool = False) -> list[Row]:
    from benchmarks.torch_peers import ENVIRONMENT

    loads, repeats = (LOADS[:1], 1) if quick else (LOADS, 3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cold = {"JAX_ENABLE_COMPILATION_CACHE": "false"}
        warm = {
            "JAX_COMPILATION_CACHE_DIR": str(folder / "cache"),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        }

        def train(method: str, *manifests: Path, repeats: int = 1, env: dict[str, str] = cold):
            output = folder / f"{method.replace('-', '_')}.onnx"
            options = ("-o", output, "--method", method, "--json")
            return time_command(*BRINELL, "train", *manifests, *options, repeats=repeats, env=env)

        def seconds_a_window(env: dict[str, str]) -> float:
            printed = json.loads(train("wfk-cnn", *loads, repeats=repeats, env=env).stdout)
            return printed["fit_s"] / printed["windows_seen"]

        commands = {method: train(method, LOADS[1], env=cold) for method in ("scnn", "wfk-cnn")}
        recording = (DATA / "cwru" / "106.mat", "--rate", 12_000)
        diagnosing = time_command(
            *BRINELL, "diagnose", *recording, "--model", folder / "wfk_cnn.onnx", repeats=3
        )
        ours = _side(_our_inference, folder)
        cold_s = seconds_a_window(cold)
        train("wfk-cnn", LOADS[1], env=warm)
        warm_s = seconds_a_window(warm)
    ours |= _side(_our_training, repeats, env={"PJRT_NPROC": "1"})
    in_python = _side(_our_training, repeats)
    theirs = _side(_pytorch, repeats, env=ENVIRONMENT)
    floors = _side(_arithmetic_floors)

    def beside(
        job: str, key: str, target: str = "", ours_s: float | None = None, *, scale=1, note=""
    ):
        ours_s = ours_s or ours[key]
        way = min(theirs[key], key=theirs[key].get)
        if way != "eager" and not note:
            note = f"{theirs[key]['eager'] / ours_s:.1f}× eager"
        peer_s = theirs[key][way] * scale
        return Row(job, ours_s * scale, f"PyTorch ({way})", peer_s, target, note=note)

    without, transform = "the same without `PJRT_NPROC=1`", "its Fourier transform alone"
    paper_run = partial(beside, key="scnn train", scale=700 * 200)
    return [
        paper_run("1D-SCNN, the paper's training run", target="3×"),
        paper_run(without, ours_s=in_python["scnn train"]),
        beside("WFK-CNN training, a window", "wfk_cnn train", "2×"),
        Row("the same", ours["wfk_cnn train"], "arithmetic floor", floors["train"]),
        beside(without, "wfk_cnn train", ours_s=in_python["wfk_cnn train"]),
        beside(
            "WFK-CNN training on three loads, a window, with our compilation",
            "wfk_cnn train",
            "2×",
            cold_s,
        ),
        beside("the same with JAX's compilation cache filled", "wfk_cnn train", ours_s=warm_s),
        beside("1D-SCNN, one window", "scnn one", "3×"),
        beside(transform, "scnn one", ours_s=ours["fourier one"], note="a floor"),
        beside("1D-SCNN, a window in a batch", "scnn batch", "2×"),
        beside(transform, "scnn batch", ours_s=ours["fourier batch"], note="a floor"),
        beside("WFK-CNN, one window", "wfk_cnn one", "4×"),
        beside("WFK-CNN, a window in a batch", "wfk_cnn batch", "2×, or the next row"),
        Row("the same", ours["wfk_cnn batch"], "arithmetic floor", floors["batch"], "0.8×"),
        beside(
            "the same in 8-bit integers, which brinell does not use",
            "wfk_cnn batch",
            ours_s=ours["int8 batch"],
            note=f"changes the class of {ours['int8 changed']} of {ours['int8 compared']} "
            "windows at other loads",
        ),
        *(
            Row(
                f"`train --method {method}`, one load",
                run.wall_s,
                target="1.5 GB",
                peak_mb=run.peak_mb,
            )
            for method, run in commands.items()
        ),
        Row(
            "`diagnose --model`, one file",
            diagnosing.wall_s,
            target="300 MB",
            peak_mb=diagnosing.peak_mb,
        ),
    ]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
