"""Figures of the library's tables, by matplotlib."""
from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PANEL_INCHES = 4.8, 3.6
MOST_COEFFICIENTS = 24
MOST_TICKS = 12
LONGEST_LEVEL_TICK = 4  # characters; longer labels are slanted, or they would overlap


def _label_cells(axes: Axes, cells: pd.DataFrame) -> None:
    ends = [[float(f"{x:.3g}") for x in pair] for pair in zip(cells["from"], cells["to"])]
    labels = [f"{a:g}" + ("" if a == b else "+" if np.isinf(b) else f"–{b:g}") for a, b in ends]
    shown = np.arange(len(cells))[:: 1 + len(cells) // MOST_TICKS]
    slant = {"rotation": 45, "ha": "right"} if max(map(len, labels)) > LONGEST_LEVEL_TICK else {}
    axes.set_xticks(shown, [labels[k] for k in shown], **slant)


def _draw_rootogram(axes: Axes, cells: pd.DataFrame) -> None:
    places, expected = np.arange(len(cells)), np.sqrt(cells["expected"])
    axes.use_sticky_edges = False
    axes.bar(places, -np.sqrt(cells["observed"]), bottom=expected, color="0.8", label="Observed")
    axes.plot(places, expected, "o-", color="C3", markersize=3, label="Expected")
    axes.axhline(0, color="black", linewidth=0.8)
    _label_cells(axes, cells)
    axes.set(title="Hanging rootogram", xlabel="Response", ylabel="Square root of frequency")
    axes.legend(frameon=False)


def _draw_residuals(axes: Axes, points: pd.DataFrame) -> None:
    if "lower" in points:
        axes.fill_between(points["normal"], points["lower"], points["upper"], color="0.88")
    axes.axline((0, 0), slope=1, color="C3", linewidth=1)
    axes.plot(points["normal"], points["residual"], ".", markersize=3)
    axes.set(title="Quantile residuals", xlabel="Standard normal quantile", ylabel="Residual")


def _draw_coefficients(axes: Axes, part: str, rows: pd.DataFrame) -> None:
    title = f"{part.capitalize()} part"
    if len(rows) > MOST_COEFFICIENTS:
        title += f": first {MOST_COEFFICIENTS} of {len(rows)}"
        rows = rows[:MOST_COEFFICIENTS]
    places = np.arange(len(rows))
    axes.axvline(0, color="0.6", linewidth=0.8)
    axes.hlines(places, rows["lower"], rows["upper"])
    axes.plot(rows["estimate"], places, "o")
    flags = [f" ({flag})" if isinstance(flag, str) else "" for flag in rows["flag"]]
    axes.set_yticks(places, rows["name"] + flags, parse_math=False)
    axes.set(title=title, xlabel="Estimate and interval", ylim=(len(rows) - 0.4, -0.6))


def _draw_curve(axes: Axes, rows: pd.DataFrame) -> None:
    levels = rows["level"].dropna().unique()
    series = rows.groupby("by_level", sort=False, dropna=False)
    for k, (label, own) in enumerate(series):
        if len(levels) == 0:
            axes.fill_between(own["x"], own["lower"], own["upper"], color=f"C{k}", alpha=0.2, lw=0)
            axes.plot(own["x"], own["estimate"], color=f"C{k}", label=label)
            continue
        x = pd.Index(levels).get_indexer(own["level"]) + 0.5 * ((k + 0.5) / series.ngroups - 0.5)
        axes.vlines(x, own["lower"], own["upper"], color=f"C{k}")
        axes.plot(x, own["estimate"], "o", color=f"C{k}", label=label)
        axes.set_xticks(range(len(levels)), levels, parse_math=False)
        axes.set_xlim(-0.5, len(levels) - 0.5)
    axes.set_xlabel(rows["variable"].iloc[0], parse_math=False)
    axes.set_ylabel(rows["quantity"].iloc[0])
    if series.ngroups > 1:
        axes.legend(title=rows["by"].iloc[0], frameon=False)


def new_figure(count: int, columns: int) -> tuple[Figure, Iterator[Axes]]:
    rows = -(-count // columns)
    size = PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows
    figure = pyplot.figure(figsize=size, layout="constrained")
    return figure, (figure.add_subplot(rows, columns, k + 1) for k in range(count))


def plot_curves(curves: pd.DataFrame) -> Figure:
    groups = curves.groupby(["variable", "by", "quantity"], sort=False, dropna=False)
    figure, panels = new_figure(groups.ngroups, min(groups.ngroups, 3))
    for axes, (_, rows) in zip(panels, groups):
        _draw_curve(axes, rows)
    return figure


def plot_rootograms(rootograms: Mapping[str, pd.DataFrame]) -> Figure:
    figure, panels = new_figure(len(rootograms), min(len(rootograms), 3))
    for axes, (name, cells) in zip(panels, rootograms.items()):
        _draw_rootogram(axes, cells)
        axes.set_title(name, parse_math=False)
    return figure


def plot_fit(coefficients: pd.DataFrame, checks: Mapping[str, pd.DataFrame] | None) -> Figure:
    slopes = coefficients[coefficients["name"] != "(Intercept)"]
    parts = [part for part in ("count", "zero") if (slopes["part"] == part).any()]
    count = 2 * bool(checks) + len(parts)
    if count == 0:
        raise ValueError("the model has no slope to plot, and no rows")
    figure, panels = new_figure(count, 2 if count == 4 else count)
    if checks:
        _draw_rootogram(next(panels), checks["rootogram"])
        _draw_residuals(next(panels), checks["quantiles"])
    for part in parts:
        _draw_coefficients(next(panels), part, slopes[slopes["part"] == part])
    return figure
