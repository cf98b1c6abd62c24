"""Figures stay readable, keep users' text as text, and are saved at the requested size."""

import re
from io import BytesIO
from itertools import combinations, pairwise

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from glassnet import GlassnetError, Network, figures
from glassnet.report.plots.renderer import build_render_tasks, rendering
from glassnet.report.plots.style import truncate_text
from glassnet.report.sections.section import Section

LONG = "Очень длинное название столбца с результатами измерения номер"


def draw_confusion_matrix(names):
    index = pd.MultiIndex.from_product([names, names], names=["actual", "predicted"])
    return figures.confusion_matrix(pd.Series(7, index, name="rows").reset_index(), LONG)


def draw_diagram(*sizes):
    rng = np.random.default_rng(0)
    layers = [(rng.normal(size=s), rng.normal(size=s[1])) for s in pairwise(sizes)]
    return figures.draw_network(Network(layers), inputs=[f"{LONG} {k}" for k in range(sizes[0])])


def build_predictions(scale):
    actual, predicted = scale * np.random.default_rng(0).uniform(1, 9, (2, 50))
    return pd.DataFrame({"actual": actual, "predicted": predicted})


def draw_leaderboard(count):
    errors = {f"{s} {e}": 1e9 for s in ("cv", "test") for e in ("error", "standard error")}
    models = {
        "model": [f"network_{k}" for k in range(count)],
        "kind": ["best network", "baseline"] + ["network"] * (count - 2),
    }
    return figures.leaderboard(pd.DataFrame(models | errors), LONG)


CROWDED = {
    "3 inputs": lambda: draw_diagram(3, 2, 1),
    "300 inputs": lambda: draw_diagram(300, 10, 12, 1),
    "2 classes": lambda: draw_confusion_matrix(["no", "yes"]),
    "12 classes": lambda: draw_confusion_matrix(list("abcdefghijkl")),
    "30 models": lambda: draw_leaderboard(30),
    "two panels": lambda: figures.importance_bars(
        pd.DataFrame({"input": [LONG], "a": 1.0, "b": 2.0}), "Title", dict.fromkeys("ab", LONG[:27])
    ),
    "millions": lambda: figures.residuals(build_predictions(1e6), LONG),
    "trillions": lambda: figures.actual_against_predicted(build_predictions(1e12), LONG),
}


@pytest.mark.parametrize("width", [None, 3.4])
@pytest.mark.parametrize("case", CROWDED)
def test_labels_neither_collide_nor_leave_the_image(case, width, tmp_path, monkeypatch):
    boxes, draw = [], Text.draw

    def draw_and_measure(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), Text.get_window_extent(text, renderer).padded(-1)))

    monkeypatch.setattr(Text, "draw", draw_and_measure)
    figures.save_figure(CROWDED[case](), tmp_path / "figure.png", width=width)
    with Image.open(tmp_path / "figure.png") as image:
        size = image.size
    assert len(boxes) > 5
    assert not [text for text, box in boxes if (box.p0 < 0).any() or (box.p1 > size).any()]
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def test_names_are_no_formulas_even_when_a_notebook_draws_the_figure_later():
    before = dict(mpl.rcParams)
    figure = draw_confusion_matrix(["$\\frac{$", "<script>", "$x_1$"])
    assert dict(mpl.rcParams) == before
    assert figure._repr_png_().startswith(b"\x89PNG")
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := BytesIO(), format="svg")
    assert all(name in file.getvalue() for name in (b">$x_1$<", b">&lt;script&gt;<"))
    assert b"<script" not in file.getvalue()


def test_figures_for_papers_have_the_width_and_resolution_requested(tmp_path):
    for file_format in ("png", "svg", "pdf"):
        for copy in "ab":
            figures.save_figure(
                draw_diagram(2, 1), tmp_path / f"{copy}.{file_format}", dpi=300, width=3.5
            )
        assert (tmp_path / f"a.{file_format}").read_bytes() == (
            tmp_path / f"b.{file_format}"
        ).read_bytes()
    with Image.open(tmp_path / "a.png") as image:
        assert image.width == 1050
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert 'width="252pt"' in (tmp_path / "a.svg").read_text("utf-8")
    assert PdfReader(tmp_path / "a.pdf").pages[0].mediabox.width == pytest.approx(252)
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()


def test_a_narrow_pdf_keeps_every_mark(tmp_path):
    figure, marks = figures.actual_against_predicted(build_predictions(1), "y"), []
    for width in (None, 3):
        figures.save_figure(figure, tmp_path / "figure.pdf", width=width)
        content = PdfReader(tmp_path / "figure.pdf").pages[0].get_contents().get_data()
        marks.append(len(re.findall(rb"/M\d+\s+Do", content)))
    assert marks == [50, 50]


def test_saving_leaves_the_callers_figure_as_it_was(tmp_path):
    figure = draw_leaderboard(3)
    figures.save_figure(figure, tmp_path / "first.png")
    figures.save_figure(figure, str(tmp_path / "small.png"), dpi=50, width=3)
    figures.save_figure(figure, tmp_path / "second.png")
    assert figure.dpi == draw_leaderboard(3).dpi
    with Image.open(tmp_path / "first.png") as first, Image.open(tmp_path / "second.png") as second:
        assert first.size == second.size
    assert figure.axes[0].xaxis.label.get_fontsize() == 10


def test_all_of_a_stages_figures_are_exported(price_study, tmp_path):
    with rendering(
        build_render_tasks(price_study.paths.sections / "evaluate", tmp_path, width=4, dpi=50)
    ):
        pass
    saved = list(tmp_path.iterdir())
    names = {f"evaluate/{path.stem}" for path in saved}
    assert names == {name for name in price_study.figures if name.startswith("evaluate/")}
    with Image.open(saved[0]) as image:
        assert image.width == 200


def build_curve_tasks(directory, function_name="activation_curves"):
    section = Section("evaluate", "Title", {})
    for index in range(12):
        curve = pd.DataFrame({"sum": [0, 1], f"curve {index}": [0, 1]})
        section.add_figure(
            f"figure_{index}",
            function_name if index == 1 else "activation_curves",
            curve,
            "Caption",
        )
    section.write(directory)
    return build_render_tasks(directory / "evaluate", directory / "output", dpi=30)


def test_worker_processes_render_the_same_bytes(tmp_path):
    outputs = []
    for process_count in (1, 2):
        tasks = build_curve_tasks(tmp_path / str(process_count))
        with rendering(tasks, process_count):
            pass
        outputs.append([task.path.read_bytes() for task in tasks])
    assert len(set(outputs[0])) == 12
    assert outputs[0] == outputs[1]


def test_an_error_in_a_worker_reaches_the_caller(tmp_path):
    tasks = build_curve_tasks(tmp_path, "unknown")  # the second task is in the worker's batch
    with (
        pytest.raises(GlassnetError, match='no figure function "unknown"') as error,
        rendering(tasks, 2),
    ):
        pass
    assert "RemoteTraceback" in type(error.value.__cause__).__name__


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(GlassnetError, match=r"Use \.png, \.svg or \.pdf"):
        figures.save_figure(draw_diagram(2, 1), tmp_path / "figure.jpg")


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a\nb\x00", "a b"), ("abcdefghijklm", "abcde…jklm"), ("一二三四五六七", "一二…六七")],
)
def test_long_names_keep_both_ends(name, expected):
    assert truncate_text(name, 10) == expected
