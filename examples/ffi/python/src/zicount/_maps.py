"""Maps of the library's tables, by matplotlib."""
from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ._plots import new_figure

TITLES = {
    "field": "Mean of the field",
    "field_sd": "Standard deviation of the field",
    "mean": "Predicted count",
    "estimate": "Relative risk",
    "exceedance": "Probability of a raised risk",
}


def _colours(column: str, values: pd.Series[Any]) -> dict[str, Any]:
    """Two hues for what has a neutral value, which is then white."""
    if column == "field":
        return {"cmap": "RdBu_r", "norm": CenteredNorm(0)}
    if column == "estimate":
        widest = np.exp(np.abs(np.log(values[values > 0])).max())
        return {"cmap": "RdBu_r", "norm": LogNorm(1 / widest, widest)}
    if column == "exceedance":
        return {"cmap": "RdBu_r", "norm": Normalize(0, 1)}
    return {"cmap": "viridis"}


def _polygons(vertices: pd.DataFrame) -> dict[int, PathPatch]:
    rings: dict[int, list[Path]] = {}
    for (outline, _), ring in vertices.groupby(["outline", "ring"]):
        points = ring[["x", "y"]].to_numpy()
        rings.setdefault(outline - 1, []).append(Path([*points, points[0]], closed=True))
    return {row: PathPatch(Path.make_compound_path(*paths)) for row, paths in rings.items()}


def _finish(figure: Figure, axes: Axes, drawn: Any, column: str) -> None:
    axes.autoscale()
    axes.set(title=TITLES[column], aspect="equal")
    bar = figure.colorbar(drawn, ax=axes, location="bottom", format="%g")
    bar.ax.xaxis.set_minor_formatter("{x:g}" if column == "estimate" else "")


def _plot_areas(report: Mapping[str, pd.DataFrame], *columns: str) -> Figure:
    polygons, areas = _polygons(report["outlines"]), report["areas"]
    figure, panels = new_figure(len(columns), len(columns))
    for axes, column in zip(panels, columns):
        values = areas[column].iloc[list(polygons)]
        style = {"edgecolor": "0.4", "linewidth": 0.2, **_colours(column, values)}
        drawn = PatchCollection(polygons.values(), array=values.to_numpy(), **style)
        axes.add_collection(drawn)
        _finish(figure, axes, drawn, column)
    return figure


def plot_field(report: Mapping[str, pd.DataFrame]) -> Figure:
    return _plot_areas(report, "field", "field_sd", "mean")


def plot_risk(report: Mapping[str, pd.DataFrame]) -> Figure:
    return _plot_areas(report, "estimate", "exceedance")


def plot_grid(report: Mapping[str, pd.DataFrame]) -> Figure:
    grid = report["grid"]
    figure, panels = new_figure(2, 2)
    for axes, column in zip(panels, ("field", "field_sd")):
        cells = grid.pivot(index="y", columns="x", values=column)
        drawn = axes.pcolormesh(cells.columns, cells.index, cells, **_colours(column, grid[column]))
        if "outlines" in report:
            borders = _polygons(report["outlines"]).values()
            axes.add_collection(PatchCollection(borders, facecolor="none", linewidth=0.3))
        _finish(figure, axes, drawn, column)
    return figure
