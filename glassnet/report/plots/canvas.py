"""A Figure that keeps its style wherever and whenever it is drawn."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

MIN_FONT_SIZE = 5.0
# A user's own `figure.savefig` honors these rcParams. `save_figure` resets them too.
EXPORT_PARAM_PREFIXES = ("savefig.", "svg.", "pdf.", "ps.")
# The backend and interactive mode belong to the session, and do not affect a figure's appearance.
_DEFAULT_PARAMS: dict[Any, Any] = {
    key: mpl.rcParamsDefault[key]
    for key in mpl.rcParamsDefault
    if not key.startswith(("backend", "interactive"))
}


@contextmanager
def style_context(style: dict[Any, Any], keep: tuple[str, ...] = ()) -> Iterator[None]:
    """Apply the style over matplotlib's defaults, except rcParams whose prefix is in `keep`.

    Missing-glyph warnings are suppressed, because fonts.py logs one for all of them.
    """
    # Only the values that differ, because rc_context validates each one that it is given.
    resets = {
        key: value
        for key, value in _DEFAULT_PARAMS.items()
        if mpl.rcParams[key] != value and not key.startswith(keep)
    }
    font_log = logging.getLogger("matplotlib.font_manager")
    level = font_log.level
    font_log.setLevel(logging.ERROR)
    try:
        with mpl.rc_context(resets | style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does")
            yield
    finally:
        font_log.setLevel(level)


class StyledFigure(Figure):
    """matplotlib creates tick labels at draw time, from the current rcParams. In a notebook
    those would parse `$x_1$` as mathtext, and lack the fallback fonts."""

    def __init__(self, style: dict[Any, Any], size: tuple[float, float]) -> None:
        super().__init__(figsize=size, layout=FittingLayout())
        self.style = style

    def draw(self, renderer: RendererBase) -> None:
        with style_context(self.style, keep=EXPORT_PARAM_PREFIXES):
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with style_context(self.style, keep=EXPORT_PARAM_PREFIXES):
            return super().get_tightbbox(*args, **kwargs)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with style_context(self.style, keep=EXPORT_PARAM_PREFIXES):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure even if pyplot was never imported."""
        buffer = BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


class FittingLayout(ConstrainedLayoutEngine):
    """Constrained layout ignores the length of titles and axis labels; this shrinks long ones."""

    def __init__(self) -> None:
        super().__init__()
        self.full_sizes: dict[Text, float] = {}

    def execute(self, fig: Figure) -> None:
        while self.full_sizes:  # the figure may be larger than at the last layout
            Text.set_fontsize(*self.full_sizes.popitem())
        super().execute(fig)
        width, height = fig.bbox.size
        for text in fig.texts:
            self._scale_to_fit(text, 0, width, width)
        for texts, dimension, figure_extent in (
            ({axes: axes.title for axes in fig.axes}, 0, width),
            ({axes: axes.xaxis.label for axes in fig.axes}, 0, width),
            ({axes: axes.yaxis.label for axes in fig.axes}, 1, height),
        ):
            centers = {axes: axes.bbox.get_points().mean(axis=0) for axes in texts}
            labelled = [axes for axes, text in texts.items() if text.get_text()]
            for axes in labelled:
                # The next label in the same row of panels takes the other half of the gap.
                distances = [abs(centers[axes] - centers[other]) for other in labelled]
                gaps = [
                    gap[dimension] for gap in distances if gap[1 - dimension] < 2 < gap[dimension]
                ]
                self._scale_to_fit(
                    texts[axes],
                    dimension,
                    0.95 * min(gaps, default=2 * figure_extent),
                    figure_extent,
                )

    def _scale_to_fit(
        self, text: Text, dimension: int, max_extent: float, figure_extent: float
    ) -> None:
        if not text.get_text():
            return
        start, end = text.get_window_extent().get_points()[:, dimension]
        center = (start + end) / 2
        max_extent = min(max_extent, 2 * min(center, figure_extent - center) * 0.98)
        if end - start > max_extent > 0:
            points = self.full_sizes[text] = float(text.get_fontsize())
            text.set_fontsize(max(points * max_extent / (end - start), min(points, MIN_FONT_SIZE)))
