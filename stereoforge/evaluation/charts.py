import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from stereoforge.sample import Image

ACROSS = 3


def _plot(axes: Axes, table: pd.DataFrame, quantity: str) -> None:
    for name, column in table.items():
        axes.plot(column.dropna(), marker="." if column.count() < 30 else "", label=name)
    axes.set(xlabel=table.index.name, ylabel=quantity)
    axes.legend(fontsize="small", ncols=math.ceil(table.shape[1] / 6))


def _drawn(figure: Figure) -> Image:
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def line_chart(table: pd.DataFrame, quantity: str) -> Image:
    """A line for each column, over the index."""
    figure = Figure((7, 3.5), layout="constrained")
    _plot(figure.subplots(), table, quantity)
    return _drawn(figure)


def loss_charts(curves: pd.DataFrame) -> Image:
    """From rows of `model`, `step` and `loss`. Models that share a folder share a chart."""
    groups = curves.groupby(curves["model"].str.rpartition("/")[0].replace("", np.nan).fillna(curves["model"]))
    rows, columns = math.ceil(len(groups) / ACROSS), min(len(groups), ACROSS)
    figure = Figure((4.2 * columns, 3 * rows), layout="constrained")
    for place, (folder, group) in enumerate(groups, 1):
        table = group.pivot(index="step", columns="model", values="loss")
        _plot(
            axes := figure.add_subplot(rows, columns, place),
            table.rename(columns=lambda name: name.split("/")[-1]),
            "loss",
        )
        axes.set_title(str(folder), fontsize="medium")
    return _drawn(figure)
