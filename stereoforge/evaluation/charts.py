import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from stereoforge.sample import Image


def line_chart(table: pd.DataFrame, quantity: str) -> Image:
    """A line for each column, over the index."""
    canvas = FigureCanvasAgg(Figure((7, 3.5), layout="constrained"))
    axes = canvas.figure.subplots()
    for name, column in table.items():
        axes.plot(column.index, column, marker=".", label=name)
    axes.set(xlabel=table.index.name, ylabel=quantity)
    axes.legend()
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
