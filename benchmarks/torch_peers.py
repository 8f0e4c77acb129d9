"""Both networks in PyTorch, tuned for a CPU.

Layers are two-dimensional with a height of 1, in channels-last order; pooling comes before the
activation; Adam is fused; and `ENVIRONMENT` keeps glibc from returning memory between steps.
"""

import time
from collections.abc import Callable

import torch
from torch import nn

ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 25),
    "MALLOC_TOP_PAD_": str(1 << 26),
}


def scnn(classes: int = 10) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, (1, 32), (1, 8), (0, 12)),
        nn.MaxPool2d((1, 2)),
        nn.SELU(inplace=True),
        nn.AlphaDropout(0.5),
        nn.Flatten(),
        nn.Linear(1024, 64),
        nn.SELU(inplace=True),
        nn.AlphaDropout(0.5),
        nn.Linear(64, classes),
    ).to(memory_format=torch.channels_last)


def wfk_cnn(classes: int = 10) -> nn.Module:
    sizes = [
        (1, 16, 64, 16, 24),
        (16, 32, 3, 1, 1),
        (32, 64, 3, 1, 1),
        (64, 64, 3, 1, 1),
        (64, 64, 3, 1, 0),
    ]
    layers: list[nn.Module] = []
    for channels, filters, width, stride, padding in sizes:
        layers += [
            nn.Conv2d(channels, filters, (1, width), (1, stride), (0, padding), bias=False),
            nn.BatchNorm2d(filters),
            nn.MaxPool2d((1, 2)),
            nn.ReLU(inplace=True),
        ]
    layers += [nn.Flatten(), nn.Linear(192, 100), nn.BatchNorm1d(100), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(100, classes)).to(memory_format=torch.channels_last)


def as_images(inputs: torch.Tensor) -> torch.Tensor:
    return inputs[:, None, None].contiguous(memory_format=torch.channels_last)


def train(
    network: nn.Module, inputs: torch.Tensor, labels: torch.Tensor, *, epochs: int, batch_size: int
) -> float:
    """Train in place, on whole batches; return the seconds for each window seen."""
    started_s = time.perf_counter()
    optimizer = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    steps = len(inputs) // batch_size
    network.train()
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs))[: steps * batch_size].view(steps, -1):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(as_images(inputs[rows])), labels[rows]).backward()
            optimizer.step()
    return (time.perf_counter() - started_s) / (epochs * steps * batch_size)


class _Whole(nn.Module):
    """From raw windows to probabilities, as in a model file."""

    def __init__(self, network: nn.Module, spectrum: bool) -> None:
        super().__init__()
        self.network, self.spectrum = network, spectrum

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = torch.fft.rfft(x)[:, 1:].abs().log() if self.spectrum else x
        return self.network(as_images(x - x.mean(1, keepdim=True))).softmax(1)


def ways_to_infer(
    network: nn.Module, window: torch.Tensor, *, spectrum: bool
) -> dict[str, Callable]:
    """Return the network, from raw windows, in each form that PyTorch offers for inference."""
    whole = _Whole(network, spectrum).eval()
    with torch.no_grad():
        return {
            "eager": whole,
            "TorchScript": torch.jit.freeze(torch.jit.trace(whole, window)),
            "oneDNN": torch.jit.optimize_for_inference(torch.jit.trace(whole, window)),
            "torch.compile": torch.compile(whole, dynamic=False, options={"freezing": True}),
        }


def in_blocks(runner: Callable, windows: torch.Tensor) -> object:
    return runner(windows) if len(windows) == 1 else list(map(runner, windows.split(256)))
