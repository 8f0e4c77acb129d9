"""A declared network as an ONNX graph, with named tensors and normalization left unfolded."""

import re

import onnx

from brinell.arrays import Floats
from brinell.learn.networks.front_end import FrontEnd
from brinell.learn.networks.network import (
    NORM_EPSILON,
    SELU_FLOOR,
    SELU_SCALE,
    Conv,
    Dense,
    Layer,
    Network,
    Weights,
)
from brinell.model.graph import GraphBuilder, constants_of
from brinell.model.model import Model


def network_graph(front_end: FrontEnd, network: Network, weights: Weights) -> onnx.GraphProto:
    """Return the graph from raw windows. Tensors are named like `layer1.kernel`.

    Convolutions are two-dimensional with a height of 1, which ONNX Runtime runs fastest.
    """
    graph = GraphBuilder(front_end.window)
    x, factor = front_end.add_to(graph)
    convolutions = sum(isinstance(layer, Conv) for layer in network.layers)
    if convolutions:
        x = graph.op("Reshape", x, [-1, 1, 1, network.inputs])
    for number, (shape, tensors) in enumerate(zip(network.shapes(), weights, strict=True), 1):
        layer, length, channels = shape
        hidden, kernel = x, tensors["kernel"].T
        if isinstance(layer, Conv):
            kernel = kernel.reshape(layer.filters, channels, 1, layer.width)
        names = {
            role: graph.constant(tensor, f"layer{number}.{role}")
            for role, tensor in {**tensors, "kernel": kernel}.items()
        }
        if number == 1:  # ONNX Runtime works this product out once, when it opens the graph.
            names["kernel"] = graph.op("Mul", names["kernel"], factor)
        x = _linear(graph, x, layer, length, names)
        if layer.activation == "relu":  # Here it fuses with the convolution.
            x = graph.op("Relu", x)
        if isinstance(layer, Conv):
            x = graph.op("MaxPool", x, kernel_shape=[1, layer.pool], strides=[1, layer.pool])
        if number == convolutions:
            x = graph.op("Flatten", x)
        if isinstance(layer, Conv) and layer.activation == "selu":
            x = _selu(graph, x)
        elif layer.activation not in ("relu", None):
            x = graph.op(str(layer.activation).capitalize(), x)
    features, classes = network.kernel_shapes()[-1]
    return graph.finish(
        {"probabilities": (graph.op("Softmax", x), classes), "embedding": (hidden, features)}
    )


def _linear(graph: GraphBuilder, x: str, layer: Layer, length: int, names: dict[str, str]) -> str:
    """Apply a layer's kernel, bias and normalization, whose constants are `names`."""
    if isinstance(layer, Conv):
        before, after = layer.padding(length)
        placing = {"strides": [1, layer.stride], "pads": [0, before, 0, after]}
        x = graph.op("Conv", x, names["kernel"], names["bias"], **placing)
    else:
        x = graph.op("Gemm", x, names["kernel"], names["bias"], transB=1)
    if not layer.normalize:
        return x
    roles = (names[role] for role in ("scale", "shift", "mean", "variance"))
    return graph.op("BatchNormalization", x, *roles, epsilon=NORM_EPSILON)


def _selu(graph: GraphBuilder, x: str) -> str:
    """On a convolution's many outputs, these six operators take half the time of `Selu`."""
    above = graph.op("Mul", graph.op("Relu", x), SELU_SCALE)
    # This is 1 - exp(x) where x is negative, and 0 elsewhere.
    below = graph.op("HardSigmoid", graph.op("Exp", x), alpha=-1.0, beta=1.0)
    return graph.op("Add", above, graph.op("Mul", below, SELU_FLOOR))


def read_network(model: Model) -> tuple[FrontEnd, Network, Weights]:
    """Return what `network_graph` was given, from a model file."""
    declared = model.card.details["network"]
    layers = tuple((Conv if "filters" in each else Dense)(**each) for each in declared["layers"])
    weights: list[dict[str, Floats]] = [{} for _ in layers]
    for name, tensor in constants_of(model.graph).items():
        if found := re.fullmatch(r"layer(\d+)\.(\w+)", name):
            is_kernel = found[2] == "kernel"
            tensors = weights[int(found[1]) - 1]
            tensors[found[2]] = tensor.reshape(len(tensor), -1).T if is_kernel else tensor
    network = Network(**declared | {"layers": layers})
    return FrontEnd(**model.card.details["front_end"]), network, weights
