"""Rendering figure specs to files, in several processes if there are enough figures.

matplotlib holds the GIL, so threads cannot parallelize it. It is imported lazily here, so that the
workers start before this process imports it.
"""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glassnet.report.sections.storage import FigureSpec, read_figure_specs
from glassnet.utils.parallel import get_core_count

# A worker's imports take about as long as rendering this many figures.
MIN_FIGURES_PER_PROCESS = 6


@dataclass(frozen=True)
class RenderTask:
    stage: str
    spec: FigureSpec
    path: Path
    save_options: dict[str, Any] = field(default_factory=dict)  # for `save_figure`


def build_render_tasks(
    section_directory: Path,
    output_directory: Path,
    formats: Sequence[str] = ("png",),
    **save_options: Any,
) -> list[RenderTask]:
    """Return one task per figure and format, for `output_directory/<name>.<format>`.

    Each task draws a new Figure, so that one format's layout does not affect the next.
    """
    return [
        RenderTask(
            section_directory.name,
            spec,
            output_directory.absolute() / Path(f"{name}.{file_format}").name,
            save_options,
        )
        for name, spec in read_figure_specs(section_directory).items()
        for file_format in formats
    ]


@contextmanager
def rendering(tasks: Sequence[RenderTask], max_processes: int | None = None) -> Iterator[None]:
    """Start the workers on entry. On exit, render this process's batch and wait for theirs."""
    process_count = min(max_processes or get_core_count(), len(tasks) // MIN_FIGURES_PER_PROCESS)
    if process_count <= 1:
        yield
        render_figures(tasks)
        return

    # loky spawns new interpreters; a fork could inherit a lock held by an Arrow or BLAS thread.
    from joblib.externals.loky import ProcessPoolExecutor

    local_batch, *worker_batches = (tasks[start::process_count] for start in range(process_count))
    # The stage's garbage collection threshold also shortens the workers' imports.
    with ProcessPoolExecutor(
        len(worker_batches), initializer=gc.set_threshold, initargs=gc.get_threshold()
    ) as executor:
        futures = [executor.submit(render_figures, batch) for batch in worker_batches]
        yield
        render_figures(local_batch)
        for future in futures:
            future.result()


def render_figures(tasks: Sequence[RenderTask]) -> None:
    from glassnet.report.plots.drawing import save_figure
    from glassnet.report.plots.figure_specs import draw_from_spec

    for task in tasks:
        save_figure(draw_from_spec(task.stage, task.spec), task.path, **task.save_options)
