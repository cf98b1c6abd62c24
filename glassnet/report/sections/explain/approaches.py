"""Several Shapley approaches side by side."""

import pandas as pd

from glassnet.report.sections.explain.shapley import add_value_tables, describe_method
from glassnet.report.sections.explain.wording import get_player_labels
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import Explanation
from glassnet.studies.explain.summaries import MsevSummary
from glassnet.utils.formatting import format_count


def describe_approaches(section: Section, explanation: Explanation) -> None:
    context, results = explanation.context, explanation.approach_results
    if len(results) == 1:
        return
    section.add_heading("The approaches side by side", folded=True)
    section.add_text(
        "The approaches differ in how they fill in the inputs that are left out. "
        "Marginal values take them from any training row, so they show what the network "
        "computes: an input that it ignores gets nothing, but some of the mixed rows could never "
        "occur. Conditional values (empirical, gaussian, copula) fill in what is likely given the "
        "known inputs, so they show what each input tells about the prediction: inputs that go "
        "together share the credit, even if the network reads only one of them."
    )
    for result in results[1:]:
        section.add_text(describe_method(context, result))
    row_count = explanation.shared_sample_size
    table = pd.DataFrame({"input": get_player_labels(section, context)})
    for name, importance in explanation.approach_importances.items():
        table[name], table[f"{name} spread"] = importance.values, importance.std
    section.add_figure(
        "approaches",
        "importance_bars",
        table,
        f"Each approach on the same {format_count(row_count, 'row')} and the same scale. "
        "Whiskers, if any, "
        "are one standard deviation across the members.",
        title="Mean absolute Shapley value by approach",
        methods={result.approach: result.approach for result in results},
        same_scale=True,
    )
    if explanation.msev:
        _describe_msev(section, explanation.msev)
    for result in results[1:]:
        add_value_tables(section, context, result)


def _describe_msev(section: Section, msev: MsevSummary) -> None:
    means = msev.means
    table = pd.DataFrame(
        {
            "MSEv": means,
            "above the best": msev.excess,
            "standard error of that": msev.standard_errors,
        }
    )
    caveat = "" if msev.is_best_significant else f", though {means.index[1]} is within chance of it"
    section.add_table(
        "msev",
        table.reset_index(names="approach"),
        "MSEv is the mean squared gap between a prediction and its estimate from some of the "
        f"inputs, here on {format_count(msev.row_count, 'row')}. The lowest comes closest to "
        "the true "
        f"conditional values: {means.index[0]}{caveat}. Marginal is not meant to.",
    )
