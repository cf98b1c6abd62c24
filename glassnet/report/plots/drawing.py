"""Saving figures as PNG, SVG and PDF files."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from glassnet.report.plots.canvas import style_context
from glassnet.report.plots.style import STYLE
from glassnet.utils.errors import GlassnetError

DPI = 130
MAX_DESCRIPTION_SENTENCES = 6
# Text and markers scale with this power of the width, so that a narrow figure stays legible.
ZOOM_EXPONENT = 0.6


def save_figure(
    figure: Figure, path: str | Path, dpi: int = DPI, width: float | None = None
) -> None:
    """Save a figure, with the same bytes on every run.

    Parameters
    ----------
    figure : Figure
        Its size and resolution are restored afterwards.
    path : str or Path
        The suffix selects the format: .png, .svg or .pdf. Missing directories are created.
    dpi : int, default 130
        The resolution of a PNG file, and of the images in an SVG or PDF file.
    width : float, optional
        In inches. The layout is recomputed for it, and text shrinks less than the figure does.
    """
    path = Path(path)
    if (file_format := path.suffix.lower()[1:]) not in _ENCODERS:
        raise GlassnetError(f'Cannot save a figure as "{path.name}". Use .png, .svg or .pdf.')
    if not (dpi > 0 and (width is None or width > 0)):
        raise GlassnetError(f"dpi is {dpi} and width is {width}, but both should be above 0.")
    content = _encode_figure(figure, file_format, dpi, width)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _encode_figure(figure: Figure, file_format: str, dpi: int, width: float | None) -> bytes:
    canvas, original_dpi, original_width = figure.canvas, figure.dpi, figure.get_figwidth()
    width = width or original_width
    zoom = (width / original_width) ** ZOOM_EXPONENT
    try:
        with style_context(getattr(figure, "style", STYLE)):
            figure.set_figwidth(width / zoom, forward=False)
            return _ENCODERS[file_format](figure, dpi, zoom)
    finally:
        figure.set_canvas(canvas)
        figure.set_dpi(original_dpi)
        figure.set_figwidth(original_width, forward=False)


def _encode_png(figure: Figure, dpi: int, zoom: float) -> bytes:
    """`savefig` would draw the figure twice, and compress a constant alpha channel."""
    canvas, buffer = FigureCanvasAgg(figure), BytesIO()
    figure.set_dpi(dpi * zoom)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    metadata = PngInfo()
    metadata.add_itxt("Description", _describe_figure(figure))
    image = Image.fromarray(pixels).convert("RGB")
    image.save(buffer, "png", compress_level=3, dpi=(dpi, dpi), pnginfo=metadata)
    return buffer.getvalue()


def _describe_figure(figure: Figure) -> str:
    """Return the titles and axis labels as sentences, which the page uses as alt text."""
    parts = [figure.get_suptitle()]
    for axes in figure.axes:
        parts += [axes.get_title(side) for side in ("left", "center")]
        x_label = axes.get_xlabel() or figure.get_supxlabel()
        y_label = axes.get_ylabel() or figure.get_supylabel()
        parts.append(" against ".join(filter(None, [y_label, x_label])))
    sentences = dict.fromkeys(" ".join(part.split()).rstrip(".") for part in parts if part)
    return " ".join(f"{sentence}." for sentence in list(sentences)[:MAX_DESCRIPTION_SENTENCES])


def _encode_svg(figure: Figure, dpi: int, zoom: float) -> bytes:
    """The viewBox keeps the layout's size, so a viewer scales the content by `zoom`."""
    figure.savefig(buffer := BytesIO(), format="svg", dpi=dpi * zoom, metadata={"Date": None})
    size = b'width="%gpt" height="%gpt"' % tuple(72 * zoom * figure.get_size_inches())
    return re.sub(rb'width="[\d.]+pt" height="[\d.]+pt"', size, buffer.getvalue(), count=1)


def _encode_pdf(figure: Figure, dpi: int, zoom: float) -> bytes:
    """`savefig` cannot scale a page together with its text and lines, so pypdf applies `zoom`."""
    from pypdf import PdfWriter

    original, scaled = BytesIO(), BytesIO()
    figure.savefig(original, format="pdf", dpi=dpi * zoom, metadata={"CreationDate": None})
    if zoom == 1:
        return original.getvalue()
    writer = PdfWriter(clone_from=original, keep_initial_header=True)
    writer.pages[0].scale_by(zoom)
    writer.pages[0].compress_content_streams()
    writer.write(scaled)
    return scaled.getvalue()


_ENCODERS = {"png": _encode_png, "svg": _encode_svg, "pdf": _encode_pdf}
