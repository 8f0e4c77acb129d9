"""The JAX networks against PyTorch's own layers, and against their ONNX graphs."""

import subprocess
import sys
from itertools import count

import jax
import numpy as np
import pytest
import scipy.fft
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from brinell import BrinellError
from brinell.learn.networks import layers
from brinell.learn.networks.export import network_graph
from brinell.learn.networks.fit import FittedNetwork, fit_network
from brinell.learn.networks.front_end import FrontEnd
from brinell.learn.networks.network import Conv, Dense, Network, scnn, wfk_cnn
from brinell.learn.networks.products import apply_kernel
from brinell.model.graph import GraphBuilder
from brinell.model.runtime import Runtime

AWKWARD = Network(
    203,
    (
        Conv(5, 7, 3, normalize=True, pool=3),
        Conv(3, 17, pool=1),
        Conv(6, 4, 2, padded=False, activation="sigmoid"),
        Dense(9, activation="selu"),
        Dense(10, activation=None),
    ),
)
NETWORKS = pytest.mark.parametrize(
    "network", [scnn(10), wfk_cnn(10), AWKWARD], ids=["scnn", "wfk-cnn", "awkward"]
)


def random_weights(network, rng):
    """Weights with no tensor at its starting value, and scales of both signs."""
    weights = layers.initial_weights(network, rng)
    for tensors in weights:
        for name in tensors.keys() - {"kernel"}:
            tensors[name] = rng.normal(0, 0.7, tensors[name].shape).astype(np.float32)
    return weights


def torch_logits(torch, network, weights, inputs):
    """The layers in the papers' order, with the batch's own statistics, in double precision."""
    functional = torch.nn.functional
    x = torch.tensor(inputs, dtype=torch.float64)[:, None]
    for layer, tensors in zip(network.layers, weights, strict=True):
        if isinstance(layer, Conv):
            if layer.padded:
                steps = -(-x.shape[-1] // layer.stride)
                total = (steps - 1) * layer.stride + layer.width - x.shape[-1]
                x = functional.pad(x, (total // 2, total - total // 2))
            kernel = tensors["kernel"].T.reshape(layer.filters, -1, layer.width)
            x = functional.conv1d(x, kernel, tensors["bias"], stride=layer.stride)
        else:
            x = functional.linear(x.flatten(1), tensors["kernel"].T, tensors["bias"])
        if layer.normalize:
            x = functional.batch_norm(x, None, None, tensors["scale"], tensors["shift"], True)
        if layer.activation:
            x = getattr(torch, layer.activation)(x)
        if isinstance(layer, Conv):
            x = functional.max_pool1d(x, layer.pool)
    return x


def as_torch(torch, weights):
    return jax.tree.map(lambda w: torch.tensor(w, dtype=torch.float64, requires_grad=True), weights)


@NETWORKS
def test_logits_and_gradients_match_pytorch(torch, network):
    rng = np.random.default_rng(0)
    weights = random_weights(network, rng)
    inputs = rng.standard_normal((12, network.inputs), dtype=np.float32)
    labels = rng.integers(10, size=12)

    def loss(weights):
        logits = layers.forward(network, weights, inputs.T)[0]
        return -jax.nn.log_softmax(logits)[np.arange(12), labels].mean(), logits

    with jax.default_matmul_precision("float32"):
        gradients, logits = jax.jit(jax.grad(loss, has_aux=True))(weights)
    tensors = as_torch(torch, weights)
    expected = torch_logits(torch, network, tensors, inputs)
    torch.nn.functional.cross_entropy(expected, torch.tensor(labels)).backward()
    np.testing.assert_allclose(logits, expected.detach(), atol=1e-4)
    for ours, theirs in zip(jax.tree.leaves(gradients), jax.tree.leaves(tensors), strict=True):
        np.testing.assert_allclose(ours, theirs.grad, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("layer", "channels", "length"),
    [
        (Conv(3, 3), 16, 8),
        (Conv(3, 4, padded=False), 17, 15),
        (Conv(3, 12, 4), 5, 45),
        (Conv(3, 64, 16, padded=False), 1, 117),
        (Conv(3, 70, 2), 1, 96),
    ],
    ids=["F(4,3)", "F(4,4)", "strided", "with a rest", "wide"],
)
def test_each_way_of_convolving_matches_the_definition(layer, channels, length):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((channels, length, 2), dtype=np.float32)
    kernel = rng.standard_normal((channels, layer.width, 3), dtype=np.float32)
    padded = np.pad(x, [(0, 0), layer.padding(length), (0, 0)])
    seen = sliding_window_view(padded, layer.width, axis=1)[:, :: layer.stride]
    with jax.default_matmul_precision("float32"):
        ours = jax.jit(apply_kernel, static_argnums=0)(layer, kernel.reshape(-1, 3), x)
    np.testing.assert_allclose(ours, np.einsum("ctbw,cwf->ftb", seen, kernel), atol=1e-4)


def test_statistics_are_those_of_the_whole_set(torch):
    rng = np.random.default_rng(1)
    network = wfk_cnn(10)
    weights = random_weights(network, rng)
    inputs = (rng.standard_normal((300, 2048)) * np.linspace(0.2, 3, 300)[:, None]).astype("f4")
    fitted = FittedNetwork(network, weights).with_statistics_of(inputs)
    expected = torch_logits(torch, network, as_torch(torch, weights), inputs).softmax(1).detach()
    np.testing.assert_allclose(fitted.probabilities(inputs), expected, atol=1e-4)


@NETWORKS
def test_onnx_probabilities_match_jax(network):
    rng = np.random.default_rng(2)
    spectrum = network.initializer == "lecun"
    windows = 0.9 + rng.standard_normal((70, network.inputs * (1 + spectrum)), dtype=np.float32) / 5
    inputs = (windows - windows.mean(axis=1, keepdims=True)) * 5
    if spectrum:
        amplitudes = np.abs(scipy.fft.rfft(inputs / inputs.std(axis=1, keepdims=True))) / 1024
        inputs = (amplitudes[:, :-1] ** 2 + 1e-12) ** 0.25
    fitted = FittedNetwork(network, random_weights(network, rng)).with_statistics_of(inputs)
    graph = network_graph(FrontEnd(windows.shape[1], 5.0, spectrum), network, fitted.weights)
    probabilities, embedding = Runtime.of(graph).run(windows, "probabilities", "embedding")
    np.testing.assert_allclose(probabilities, fitted.probabilities(inputs), atol=1e-4)
    np.testing.assert_allclose(embedding, fitted.embed(inputs), atol=2e-3)


@settings(max_examples=15)
@given(size=st.integers(2, 700) | st.just(2048))
@example(size=12_288)
@example(size=10_007)
def test_the_graphs_spectrum_matches_an_fft_at_any_length(size):
    windows = np.random.default_rng(size).standard_normal((3, size), dtype=np.float32)
    graph, bins = GraphBuilder(size), size // 2 + 1
    graph = graph.finish({"power": (graph.power_spectrum(graph.input, bins), bins)})
    assert graph.ByteSize() < 5e6
    runtime = Runtime.of(graph)
    expected = np.abs(scipy.fft.rfft(windows)) ** 2
    np.testing.assert_allclose(runtime.run(windows, "power")[0], expected, atol=1e-4 * size)


@pytest.mark.parametrize("rate", [0.5, 0.2])
def test_alpha_dropout_gives_pytorchs_two_values_at_the_stated_rate(torch, rate):
    network = Network(1, (Dense(4000, activation="selu", dropout=rate),))
    weights = [{"kernel": np.ones((1, 4000), "f4"), "bias": np.zeros(4000, "f4")}]
    bits = layers.draw_random_bits(network, 8, np.random.default_rng(0))
    ours = layers.forward(network, weights, np.ones((1, 8), "f4"), random_bits=bits)[0]
    theirs = torch.nn.functional.alpha_dropout(torch.selu(torch.ones(500)), rate, training=True)
    values, counts = np.unique(ours, return_counts=True)
    np.testing.assert_allclose(values, theirs.unique(), rtol=1e-5)
    assert counts[0] / counts.sum() == pytest.approx(rate, abs=0.01)


@pytest.mark.parametrize(("size", "slices"), [(20, 1), (270, 3)])
def test_adam_follows_pytorch_with_each_slice_normalized_alone(torch, size, slices):
    rng = np.random.default_rng(3)
    weights = random_weights(AWKWARD, rng)
    inputs, labels = rng.standard_normal((size, 203), dtype=np.float32), np.arange(size) % 10
    fitted = fit_network(
        AWKWARD, inputs, labels, seed=0, epochs=8, batch_size=size, initial=weights
    )
    shuffler = np.random.default_rng(0)
    tensors = as_torch(torch, weights)
    optimizer, losses = torch.optim.Adam(jax.tree.leaves(tensors), 1e-3), []
    for _ in range(8):
        optimizer.zero_grad()
        rows = shuffler.permutation(size)
        parts = np.split(inputs[rows], slices)
        logits = torch.cat([torch_logits(torch, AWKWARD, tensors, part) for part in parts])
        (loss := torch.nn.functional.cross_entropy(logits, torch.tensor(labels[rows]))).backward()
        optimizer.step()
        losses.append(loss.item())
    np.testing.assert_allclose(fitted.loss, losses, rtol=1e-4)
    for ours, theirs in zip(fitted.weights, tensors, strict=True):
        np.testing.assert_allclose(ours["kernel"], theirs["kernel"].detach(), atol=1e-4)


def test_training_ends_with_the_statistics_of_the_training_set():
    rng = np.random.default_rng(4)
    inputs = (rng.standard_normal((512, 2048)) * rng.uniform(0.2, 3, (512, 1))).astype("f4")
    fitted = fit_network(wfk_cnn(10), inputs, np.arange(512) % 10, seed=0, epochs=3, batch_size=256)
    exact = fitted.with_statistics_of(inputs)
    for ours, whole in zip(fitted.weights[:-1], exact.weights, strict=False):
        np.testing.assert_allclose(ours["variance"], whole["variance"], rtol=0.1)
        assert np.abs((ours["mean"] - whole["mean"]) / np.sqrt(whole["variance"])).max() < 0.05


def test_a_normalized_network_that_ends_thrown_off_trains_on():
    rng = np.random.default_rng(5)
    network = Network(8, (Dense(16, normalize=True), Dense(2, activation=None)))
    inputs = rng.standard_normal((100, 8), dtype=np.float32)

    def windows_seen(jolt_at_step):
        steps = count(1)

        def jolt(batch, _):
            return -batch if jolt_at_step <= next(steps) < jolt_at_step + 6 else batch

        settings = {"seed": 0, "epochs": 40, "batch_size": 100, "learning_rate": 0.1}
        labels = (inputs[:, 0] > 0).astype(int)
        return fit_network(network, inputs, labels, corrupt=jolt, **settings).windows_seen

    assert windows_seen(1000) == 4000 < windows_seen(37)


def test_a_fit_is_the_same_on_any_number_of_cores(monkeypatch):
    script = """
import numpy as np
from brinell.learn.networks.fit import fit_network
from brinell.learn.networks.network import Dense, Network
network = Network(30, (Dense(9, normalize=True, dropout=0.5), Dense(3, activation=None)))
inputs = np.random.default_rng(0).standard_normal((700, 30))
print(fit_network(network, inputs, np.arange(700) % 3, seed=0, epochs=4, batch_size=300).weights)
"""
    printed = []
    for cores in "12":
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", cores)
        monkeypatch.setenv("PJRT_NPROC", cores)
        printed.append(subprocess.check_output([sys.executable, "-c", script]))
    assert b"variance" in printed[0] and printed[0] == printed[1]


def test_lecun_kernels_have_a_variance_of_one_over_fan_in():
    kernel = layers.initial_weights(scnn(10), np.random.default_rng(0))[1]["kernel"]
    assert kernel.var() == pytest.approx(1 / 1024, rel=0.02)
    assert np.abs(kernel).max() <= np.sqrt(3 / 1024)


@pytest.mark.parametrize("classes", [2, 10, 50])
def test_parameter_counts(classes):
    for network, published, hidden in (scnn(classes), 66_778, 64), (wfk_cnn(classes), 54_510, 100):
        tensors = jax.tree.leaves(layers.initial_weights(network, np.random.default_rng(0)))
        expected = published + (classes - 10) * (hidden + 1)
        assert network.parameter_count == sum(tensor.size for tensor in tensors) == expected


@given(stride=st.sampled_from([2, 4, 8, 16]), width=st.integers(16, 128))
def test_receptive_field_follows_the_papers_formula(stride, width):
    field = wfk_cnn(10, stride=stride, width=width).receptive_field
    assert field == stride * (3 * 2**5 - 4) + width - stride


def test_a_window_too_short_for_the_network_is_refused():
    with pytest.raises(BrinellError, match="nothing after layer 5"):
        wfk_cnn(10, inputs=512)
