"""Inside the networks: how they learned, their diagrams, and their members."""

from glassnet.models.model import DenseModel, Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.inspection import MemberErrors, NetworkInspection
from glassnet.studies.evaluate.network_graph import NetworkGraph
from glassnet.studies.train.result import SelectionResult


def describe_inspection(
    section: Section, dataset: Dataset, selection: SelectionResult, inspection: NetworkInspection
) -> None:
    section.add_heading("Inside the best network")
    best, graphs, pixels = selection.best, inspection.graphs, inspection.pixel_weights
    if pixels is not None:
        section.add_figure(
            "unit_pictures",
            "unit_pictures",
            pixels,
            "The first-layer weights of the strongest units, laid out as the image is. Ink on a "
            "blue pixel raises the unit's sum, and on an orange one lowers it.",
            shape=dataset.schema.image_shape,
        )
    if inspection.member_errors:
        _describe_members(section, inspection.member_errors, dataset.target.loss.metric_label)
    if best in graphs:
        if pixels is not None and graphs[best]:
            section.add_heading("Its diagram", folded=True)
        _draw_members(section, best, selection.models[best], graphs[best])
    else:
        section.add_text(_explain_missing_diagram(best, selection.models[best]))
    if others := [name for name in graphs if name != best and graphs[name]]:
        section.add_heading("The other networks", folded=True)
        for name in others:
            _draw_members(section, name, selection.models[name], graphs[name])
    if inspection.learning_curves.empty:
        return
    section.add_heading("How the networks learned", folded=True)
    _describe_learning(section, dataset, selection, inspection)


def describe_output(target: Target) -> str:
    """Return a sentence, after a space, that names the class of a single output."""
    if not target.classes or target.output_count > 1:
        return ""
    first, second = target.classes
    sentence = f' The output is the log-odds of "{second}"'
    if target.positive == 0:
        return f'{sentence}; negate it for those of the positive class, "{first}".'
    return f"{sentence}."


def _explain_missing_diagram(name: str, model: Model) -> str:
    if not isinstance(model, DenseModel):
        return (
            f'"{name}" is additive: it has terms in place of layers. The explain stage draws '
            "them, and lists each as a table."
        )
    sizes = "–".join(map(str, model.members[0].sizes))
    return (
        f'"{name}" has layers of {sizes} units, too many for a diagram to mean anything. '
        "The explain stage can show what it does with each column."
    )


def _draw_members(section: Section, name: str, model: Model, graphs: list[NetworkGraph]) -> None:
    for member, graph in enumerate(graphs):
        section.add_figure(
            # A dot cannot be part of a network's name, so no two diagrams share a file.
            f"diagram_{name}" + f".{member + 1}" * (member > 0),
            "network_diagram",
            graph.edges,
            _build_diagram_caption(graph, model),
            title=_build_diagram_title(name, model, member),
            left_out=graph.omitted_counts,
        )


def _build_diagram_title(name: str, model: Model, member: int) -> str:
    network, count = model.members[member], len(model.members)
    parts = ["–".join(map(str, network.sizes))] + [network.activation] * bool(model.hidden)
    parts += [f"member {member + 1} of {count}"] * (count > 1)
    return f'Network "{name}": {", ".join(parts)}'


def _describe_learning(
    section: Section, dataset: Dataset, selection: SelectionResult, inspection: NetworkInspection
) -> None:
    points, target = inspection.learning_curves, dataset.target
    loss = target.loss
    is_first = (points["network"] == selection.best) & (points["member"] == 1)
    section.plots["learning_curve"] = points[is_first]
    label = f"{'log ' * target.log}{section.get_label(target.column)}"
    section.add_figure(
        "learning_curves",
        "learning_curves",
        points,
        "Error on the rows being fitted, one line per member. A line that still falls at its end "
        "was stopped early, and one can rise as the weight decay is adjusted. Lower here is not "
        "better: only the leaderboard shows what carries over.",
        error=f"{loss.metric_label} of {label}" if loss.metric_is_root else loss.metric_label,
    )
    used = {
        model.activation
        for model in selection.models.values()
        if isinstance(model, DenseModel) and model.hidden
    }
    if used:
        section.add_figure(
            "activations",
            "activation_curves",
            inspection.activation_curves,
            "A hidden unit adds up its weighted inputs and its bias, and passes the sum through "
            "one of these curves. Solid curves are used in this study.",
            used=sorted(used),
        )


def _describe_members(section: Section, errors: MemberErrors, metric_label: str) -> None:
    sample = f", on a sample of {errors.sample_size:,} rows" if errors.sample_size else ""
    section.add_table(
        "members",
        errors.table.rename(columns={"error": f"{errors.split_name} {metric_label}"}),
        f"Each member on its own{sample}. Members start from different weights, and "
        "their mean evens out the luck of each. Raise evaluate.members_drawn to draw more of them.",
        shown=50,
        folded=True,
    )


def _build_diagram_caption(graph: NetworkGraph, model: Model) -> str:
    sentences = ["Blue lines are positive weights and orange ones negative; thicker is larger."]
    if (graph.edges["kind"] == "bundle").any():
        sentences.append(
            "A grey line is the typical size of the weights of a column with several inputs."
        )
    if any(graph.omitted_counts):
        sentences.append("Only the inputs and units with the largest weights are drawn.")
    return " ".join(sentences) + describe_output(model.target)
