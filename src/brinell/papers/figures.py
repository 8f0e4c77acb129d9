"""The papers' figures, drawn from what was measured."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brinell.arrays import Floats
from brinell.papers.dataset import Dataset
from brinell.papers.jobs import Outcome, draw_test, principal_components
from brinell.papers.planning import Cache, PlannedCell
from brinell.papers.tables import Cell

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_WIDTH_IN = 10
_ACCURACY = "Accuracy (%)"
_MARKERS = "os^Dv<>P"


@dataclass(frozen=True)
class Results:
    """All that is known of one experiment."""

    data: Dataset
    entries: Sequence[PlannedCell]
    cells: Sequence[Cell]
    cache: Cache
    repeats: int

    def rows(self, *, means: bool = False) -> dict[str, list[Cell]]:
        rows = defaultdict(list)
        for cell in self.cells:
            if means or cell.column != "mean":
                rows[cell.row].append(cell)
        return rows

    def outcomes(self, entry: PlannedCell) -> list[Outcome]:
        return self.cache.outcomes(*entry.tests[0], self.repeats)


def _figure(height_in: float) -> Figure:
    return Figure((_WIDTH_IN, height_in), layout="constrained")


def _style(number: int) -> dict[str, Any]:
    return {"color": _PALETTE[number % len(_PALETTE)], "marker": _MARKERS[number % len(_MARKERS)]}


def _finish(axes: Axes, grid: str = "y", **labels: str) -> None:
    axes.set(axisbelow=True, **labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x" if grid == "x" else "y", color="0.9")


def _legend(figure: Figure, axes: Axes) -> None:
    """Below the plots, with each name once."""
    handles, names = axes.get_legend_handles_labels()
    named = dict(zip(names, handles, strict=True))
    columns = len(named) if len(named) <= 7 else 5
    figure.legend(named.values(), named, loc="outside lower center", ncols=columns, frameon=False)


def _mark_published(
    axes: Axes, places: Sequence[float], cells: Sequence[Cell], *, upright: bool
) -> None:
    known = [(place, cell.paper) for place, cell in zip(places, cells, strict=True) if cell.paper]
    if known:
        x, y = np.transpose(known)[:: 1 if upright else -1]
        axes.plot(x, y, "Dw", mec="black", ms=5, label="published", clip_on=False, zorder=3)


def bars(results: Results) -> Iterator[tuple[Figure, str]]:
    figure = _figure(4)
    axes = figure.subplots()
    rows = results.rows(means=True)
    width = 0.8 / len(rows)
    for number, (name, cells) in enumerate(rows.items()):
        places = np.arange(len(cells)) + (number + 0.5) * width - 0.4
        heights, spreads = np.transpose([(cell.measured, cell.std) for cell in cells])
        color = _style(number)["color"]
        axes.bar(places, heights, width, yerr=spreads, color=color, ecolor="0.3", label=name)
        _mark_published(axes, places.tolist(), cells, upright=True)
    axes.set_xticks(range(len(cells)), [cell.column for cell in cells])
    axes.tick_params("x", labelrotation=45 * (sum(len(cell.column) for cell in cells) > 90))
    axes.set_ylim(0, 102)
    _finish(axes, ylabel=_ACCURACY)
    _legend(figure, axes)
    yield figure, "Accuracy, with the standard deviation over repeats."


def ranking(results: Results) -> Iterator[tuple[Figure, str]]:
    rows = results.rows()
    figure = _figure(1.4 + 0.3 * len(rows))
    axes = figure.subplots()
    for number, cells in enumerate(zip(*rows.values(), strict=True)):
        means, spreads = np.transpose([(cell.measured, cell.std) for cell in cells])
        places = range(len(rows))
        axes.errorbar(means, places, xerr=spreads, ls="", label=cells[0].column, **_style(number))
        _mark_published(axes, places, cells, upright=False)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    _finish(axes, "x", xlabel=_ACCURACY)
    _legend(figure, axes)
    yield figure, "Accuracy of each variant, with the standard deviation over repeats."


def lines(results: Results) -> Iterator[tuple[Figure, str]]:
    figure = _figure(4.5)
    axes = figure.subplots()
    for number, (name, cells) in enumerate(results.rows().items()):
        columns, style = [cell.column.removeprefix("SNR ") for cell in cells], _style(number)
        means, spreads = np.transpose([(cell.measured, cell.std) for cell in cells])
        axes.errorbar(columns, means, yerr=spreads, label=name, **style)
        axes.plot(columns, [cell.paper or np.nan for cell in cells], ls=":", mfc="white", **style)
    if any(cell.paper for cell in results.cells):
        axes.plot([], [], "k:o", mfc="white", label="published")
    axes.set_ylim(0, 102)
    _finish(axes, xlabel="Signal-to-noise ratio", ylabel=_ACCURACY)
    _legend(figure, axes)
    yield figure, "Accuracy in noise. Hollow marks are published figures, where there are any."


def heat(results: Results) -> Iterator[tuple[Figure, str]]:
    by_method = defaultdict(list)
    for cell in results.cells:
        if cell.variant:
            by_method[cell.method].append(cell)
    for method, cells in by_method.items():
        variants = list(dict.fromkeys(cell.variant for cell in cells))
        columns = list(dict.fromkeys(cell.column for cell in cells))
        grid = np.full((len(variants), len(columns)), np.nan)
        for cell in cells:
            grid[variants.index(cell.variant), columns.index(cell.column)] = cell.measured
        figure = _figure(1.2 + 0.32 * len(variants))
        axes = figure.subplots()
        image = axes.imshow(grid, cmap="viridis", aspect="auto")
        middle = (np.nanmin(grid) + np.nanmax(grid)) / 2
        for row, column in np.argwhere(np.isfinite(grid)).tolist():
            color = "black" if grid[row, column] > middle else "white"
            axes.text(column, row, f"{grid[row, column]:.1f}", ha="center", va="center", c=color)
        axes.set_xticks(range(len(columns)), columns)
        axes.set_yticks(range(len(variants)), variants)
        axes.set_title(method)
        figure.colorbar(image, label=_ACCURACY)
        yield figure, f"Measured accuracy of {method}."


def curves(results: Results) -> Iterator[tuple[Figure, str]]:
    firsts = [entry for entry in results.entries if entry.column == results.entries[0].column]
    runs = [(entry, results.outcomes(entry)) for entry in firsts]
    if not any(outcomes[0].loss for _, outcomes in runs):
        return
    figure = _figure(3.8)
    left, right = figure.subplots(1, 2)
    for number, (entry, outcomes) in enumerate(runs):
        if outcomes[0].loss:
            loss, accuracy = np.mean([(each.loss, each.accuracy) for each in outcomes], axis=0)
            epochs, color = np.arange(1, len(loss) + 1), _style(number)["color"]
            left.semilogy(epochs, loss, color=color, label=entry.row.variant or entry.row.name)
            right.plot(epochs, 100 * accuracy, color=color)
    for axes, name in ((left, "Cross-entropy"), (right, _ACCURACY)):
        axes.locator_params("x", integer=True)
        _finish(axes, xlabel="Epoch", ylabel=name)
    left.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    _legend(figure, left)
    yield figure, f"Training batches of set {firsts[0].column}, dropout included; mean of repeats."


def components(results: Results) -> Iterator[tuple[Figure, str]]:
    """The paper shows 2 hp, and 0 hp → 2 hp."""
    shown = [entry for entry in results.entries if results.outcomes(entry)[0].components]
    if not shown:
        return
    entry = max(shown, key=lambda each: (each.row.name == "scnn", each.column in ("C", "A→C")))
    training, holdout = entry.tests[0]
    windows, origins = draw_test(holdout, training.sampling, 0)
    labels = np.array([item.label for item in holdout.items])[origins]
    views = {
        "Raw windows": principal_components(windows),
        f"Features learned by {entry.row.name}": results.outcomes(entry)[0].components[holdout.key],
    }
    figure = _figure(5.2)
    for position, (title, points) in enumerate(views.items(), 1):
        axes = figure.add_subplot(1, 2, position, projection="3d")
        for number, label in enumerate(np.unique(labels)):
            color, marker = colormaps["tab10"](number % 10), _MARKERS[number % len(_MARKERS)]
            own = np.asarray(points)[labels == label]
            axes.plot(*own.T, marker, ms=3, color=color, label=label)
        axes.set(title=title, xlabel="PC 1", ylabel="PC 2", zlabel="PC 3")
        axes.locator_params(nbins=4)
        axes.set_box_aspect(None, zoom=0.88)
    _legend(figure, axes)
    yield figure, f"The first three principal components of the test windows of {entry.column}."


def noisy(results: Results) -> Iterator[tuple[Figure, str]]:
    training, holdout = results.entries[0].tests[0]
    item = next(
        (item for item in holdout.items if item.label.startswith("inner")), holdout.items[0]
    )
    clean, soiled = (
        draw_test(replace(holdout, items=(item,), snr_db=snr_db), training.sampling, 0)[0][0]
        for snr_db in (None, holdout.snr_db)
    )
    traces = {"As recorded": clean, f"With noise at {holdout.snr_db:g} dB": soiled}
    yield _traces(traces, results.data), f"One test window of {item.label}, and its spectrum."


def loads(results: Results) -> Iterator[tuple[Figure, str]]:
    labels = [item.label for item in results.data.items]
    label = max(labels, key=lambda label: (labels.count(label), label == "inner_014"))
    traces = {
        condition: item.recording.stretches()[0][: results.data.window]
        for condition, items in list(results.data.conditions.items())[:6]
        for item in items
        if item.label == label
    }
    yield _traces(traces, results.data), f"One window of {label} in each condition."


def _traces(traces: dict[str, Floats], data: Dataset) -> Figure:
    """Waveforms beside their amplitude spectra."""
    figure = _figure(0.8 + 1.3 * len(traces))
    grid = figure.subplots(len(traces), 2, sharex="col", sharey="col", squeeze=False)
    rate_hz = data.items[0].recording.rate_hz
    for (left, right), (name, samples) in zip(grid, traces.items(), strict=True):
        left.plot(np.arange(samples.size) / rate_hz * 1e3, samples, lw=0.6, color=_PALETTE[0])
        amplitudes = 2 * np.abs(np.fft.rfft(samples - samples.mean())) / samples.size
        right.plot(
            np.fft.rfftfreq(samples.size, 1 / rate_hz), amplitudes, lw=0.6, color=_PALETTE[0]
        )
        left.set_title(name, loc="left", fontsize="medium")
        _finish(left)
        _finish(right)
    left.set_xlabel("Time (ms)")
    right.set_xlabel("Frequency (Hz)")
    figure.supylabel(f"Amplitude ({data.unit})" if data.unit else "Amplitude", fontsize="medium")
    return figure


FIGURES: dict[str, Callable[[Results], Iterator[tuple[Figure, str]]]] = {
    draw.__name__: draw for draw in (bars, ranking, lines, heat, curves, components, noisy, loads)
}
