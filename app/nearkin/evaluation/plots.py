"""The common style of all figures."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"  # Okabe-Ito colors, distinct under color blindness


def create_axes(title: str, x_label: str, y_label: str, *, percent_axes: str = "y") -> Axes:
    """Create a figure with one set of axes. `percent_axes` names those that show fractions as percentages."""
    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    for name in percent_axes:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))
    return axes


def render_png(axes: Axes) -> bytes:
    """Render the figure, with a legend if it has several labeled series."""
    if len(axes.get_legend_handles_labels()[0]) > 1:
        axes.legend(frameon=False)
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()
