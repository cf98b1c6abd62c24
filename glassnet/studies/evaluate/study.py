"""Everything that the evaluate stage computes."""

from collections.abc import Callable
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from glassnet.config.evaluate import EvaluateSettings
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.additive_gap import AdditiveGap, compute_additive_gap
from glassnet.studies.evaluate.baselines import fit_baselines
from glassnet.studies.evaluate.diagnostics import HoldoutDiagnostics, compute_diagnostics
from glassnet.studies.evaluate.holdout import collect_holdout_predictions
from glassnet.studies.evaluate.inspection import NetworkInspection, inspect_networks
from glassnet.studies.evaluate.leaderboard import Leaderboard, rank_models
from glassnet.studies.evaluate.worked_examples import WorkedExamples, build_worked_examples
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.errors import GlassnetError, find_column, quote_names


@dataclass(frozen=True)
class Evaluation:
    dataset: Dataset
    selection: SelectionResult
    diagnostics: HoldoutDiagnostics
    inspection: NetworkInspection
    worked_examples: WorkedExamples
    leaderboard: Leaderboard
    additive_gap: AdditiveGap | None


def evaluate_study(
    dataset: Dataset,
    selection: SelectionResult,
    settings: EvaluateSettings,
    seed: int,
    get_label: Callable[[str], str] = str,
) -> Evaluation:
    """`get_label` names the columns in network graphs."""
    dataset = dataset.with_loss(selection.loss_name)
    columns = [find_column(name, dataset.frame.columns, "evaluate.by") for name in settings.by]
    if settings.worked_network not in (None, *selection.models):
        raise GlassnetError(
            f'evaluate.worked_network: there is no network "{settings.worked_network}". '
            f"Choose from {quote_names(selection.models)}."
        )
    holdout = collect_holdout_predictions(dataset, selection, settings.coverage)
    calibration = selection.models[selection.best].calibration
    # One thread, so that the last digits do not depend on the core count.
    with threadpool_limits(1, "blas"):
        diagnostics = compute_diagnostics(
            dataset, holdout, calibration, settings.coverage, columns, selection.costs
        )
        inspection = inspect_networks(dataset, selection, settings.members_drawn, get_label)
        examples = build_worked_examples(dataset, selection.models, settings.worked_network)
    baselines = fit_baselines(dataset, settings.baselines, seed)
    leaderboard = rank_models(dataset, selection, holdout, baselines)
    gap = compute_additive_gap(leaderboard, selection.models)
    return Evaluation(dataset, selection, diagnostics, inspection, examples, leaderboard, gap)
