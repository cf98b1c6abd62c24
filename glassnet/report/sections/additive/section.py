"""An additive network in full: importances, a panel and a sentence per term, and its tables."""

import re
from dataclasses import dataclass
from itertools import batched

import pandas as pd

from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.studies.additive.panels import MAX_CLASSES_PER_PANEL, PanelKind, get_figure_options
from glassnet.studies.additive.summary import AdditiveSummary, TermSummary
from glassnet.utils.formatting import format_count, join_names

LEADING_TERM_COUNT, MAX_IMPORTANCE_BARS = 12, 20
MAX_FOLDED_FIGURES = 6  # of each kind
MAX_FILE_LABEL_LENGTH = 40


@dataclass(frozen=True)
class Layout:
    leading_count: int  # panels that are not folded
    panel_count: int  # per folded figure
    caption: str


LAYOUTS: dict[PanelKind, Layout] = {
    "shape_functions": Layout(
        9,
        12,
        "Each number's term with its 95% band, all on one scale. The grey bars show where the "
        "training rows lie. Beyond them, a shape stays constant.",
    ),
    "category_effects": Layout(
        4,
        6,
        "Each category's term with its 95% band, and its share of the training rows in brackets. "
        "Of many levels, the highest and the lowest are drawn.",
    ),
    "pair_maps": Layout(
        4,
        8,
        "What a pair contributes beyond its two columns' own terms: blue raises the prediction, "
        "orange lowers it. Dots mark training rows; away from them the colour is a guess. Axes "
        "are spaced so that dense regions get more room.",
    ),
}


def describe_additive_model(section: Section, network: str, summary: AdditiveSummary) -> None:
    terms = summary.terms
    pair_count = sum(term.panel.kind == "pair_maps" for term in terms)
    section.add_heading(f'The whole model: "{network}"')
    section.add_text(
        f'The network "{network}" is an intercept, '
        f"{format_count(len(terms) - pair_count, 'term')} of one input each, and "
        f"{format_count(pair_count, 'pair')}. Its figures are the model itself, not an "
        f"approximation of it. {_describe_scale(summary.target)}"
    )
    overview = pd.DataFrame(
        [(term.label, term.importance, term.sentence) for term in terms],
        columns=["term", "importance", "shape"],
    )
    _draw_importances(section, summary, overview)
    leading, remaining = overview[:LEADING_TERM_COUNT], overview[LEADING_TERM_COUNT:]
    section.add_table(
        "additive_terms", leading, "The leading terms in words.", len(leading), digits=3
    )
    _note_concurvity(section, summary)
    folded = {}
    for kind, layout in LAYOUTS.items():
        selected = [term for term in terms if term.panel.kind == kind]
        # Without a pair or a category among the leading terms, its figure is folded whole.
        count = sum(term.panel.kind == kind for term in terms[:LEADING_TERM_COUNT])
        count = min(count, layout.leading_count)
        if kind == "shape_functions":
            count = -(-count // 3) * 3  # fill the last row of panels
        if count:
            _draw_panels(section, f"additive_{kind}", selected[:count], summary, layout.caption)
        folded[kind] = selected[count:]
    if len(remaining) or any(folded.values()):
        section.add_heading("Its other terms", folded=True)
    if len(remaining):
        caption = "The other terms in words."
        section.add_table("additive_other_terms", remaining, caption, 200, digits=3)
    for kind, selected in folded.items():
        _draw_folded_panels(section, kind, selected, summary)
    _list_tables(section, summary)


def _describe_scale(target: Target) -> str:
    if target.output_count > 1:
        sentence = "Each term adds to every class's score, and the highest score is most probable."
        if target.output_count > MAX_CLASSES_PER_PANEL:
            sentence += f" A panel shows the {MAX_CLASSES_PER_PANEL} classes that it moves most."
        return sentence
    if target.classes and target.positive is not None:
        name = target.classes[target.positive]
        return f'The terms add up to the log-odds of "{name}": +0.7 doubles the odds.'
    if target.has_log_link:
        return "The terms multiply: a factor of 1.1 raises the prediction by 10%."
    return "The terms add up, in the target's units; 0 is the average training row."


def _draw_importances(section: Section, summary: AdditiveSummary, overview: pd.DataFrame) -> None:
    unit = summary.effect_unit
    if summary.target.has_log_link:
        unit = f"Logarithm of the {unit[0].lower()}{unit[1:]}"
    section.add_figure(
        "additive_importances",
        "importance_bars",
        overview[["term", "importance"]][:MAX_IMPORTANCE_BARS].rename(columns={"term": "input"}),
        "The mean absolute value of each term over the training rows.",
        title="Term importances" if len(overview) <= MAX_IMPORTANCE_BARS else "The leading terms",
        methods={"importance": unit},
    )


def _note_concurvity(section: Section, summary: AdditiveSummary) -> None:
    if pairs := [f"{first} with {second}" for first, second in summary.correlated_labels]:
        section.add_text(
            f"Read these shapes together, not one by one: {join_names(pairs)}. The columns are so "
            "closely related that one could take over the other's effect, so the data determine "
            "the sum of the two shapes much better than either."
        )


def _draw_folded_panels(
    section: Section, kind: PanelKind, terms: list[TermSummary], summary: AdditiveSummary
) -> None:
    layout = LAYOUTS[kind]
    drawn = terms[: MAX_FOLDED_FIGURES * layout.panel_count]
    for number, batch in enumerate(batched(drawn, layout.panel_count, strict=False), 2):
        caption = layout.caption if number == 2 else "Continued, on a scale of its own."
        _draw_panels(section, f"additive_{kind}_{number}", list(batch), summary, caption)
    if omitted_count := len(terms) - len(drawn):
        section.add_text(
            f"Not drawn: {format_count(omitted_count, 'weaker term')} of this kind. Each has its "
            "table, and figures.draw_terms draws any of them."
        )


def _draw_panels(
    section: Section, name: str, terms: list[TermSummary], summary: AdditiveSummary, caption: str
) -> None:
    kind, table = terms[0].panel.kind, pd.concat([term.panel.table for term in terms])
    options = get_figure_options(kind, summary.target, summary.effect_unit)
    section.add_figure(name, kind, table, caption, **options)


def _list_tables(section: Section, summary: AdditiveSummary) -> None:
    section.add_heading("Recomputing its predictions", folded=True)
    section.add_text(
        "Add the intercept and each term's effect, from the term tables at the end of this "
        "section. For a number, interpolate linearly between the two nearest rows, and use the "
        "first or last row beyond them; for a pair, do so in each column. A missing value uses the "
        "row with an empty cell. A category that is not listed has effect 0. A date is its year "
        "plus the elapsed fraction of that year; its season is that fraction, its weekday counts "
        "from 0 for Monday, and its hour has minutes as a fraction. "
        + _describe_inverse_link(summary.target)
    )
    caption = "The intercept."
    section.add_table("additive_intercept", summary.intercept, caption, 200, digits=7)
    for number, term in enumerate(summary.terms, 1):
        # The number keeps names distinct, whatever the label's characters and case.
        words = re.findall("[a-z0-9]+", term.label.lower())
        name = "_".join(["term", str(number), *words])[:MAX_FILE_LABEL_LENGTH].rstrip("_")
        section.add_table(name, term.table, f"The term {term.label}.", shown=0)


def _describe_inverse_link(target: Target) -> str:
    if target.output_count > 1:
        return (
            "A class's probability is exp(its sum), divided by the total of those of all classes."
        )
    if target.classes and target.positive is not None:
        return f'The probability of "{target.classes[target.positive]}" is 1 / (1 + exp(−sum)).'
    prediction = "the sum, or 0 if that is negative" if target.is_non_negative else "the sum"
    if target.has_log_link:
        prediction = "exp(sum), with the sum held within the intercept table's bounds"
    exposure = f", times {target.exposure_column}" if target.exposure_column else ""
    return f"The prediction is {prediction}{exposure}."
