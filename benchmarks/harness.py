"""What every benchmark shares. Each module has `run(data: Path | None) -> Iterator[Row]`."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    input: str
    peer: str
    seconds: float
    peer_seconds: float
    target: float | None  # the ratio aimed for
    quality: str  # evidence that both sides did the same work

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        target = "" if self.target is None else f"{self.target:g}×"
        missed = " (missed)" if self.target and self.ratio < self.target else ""
        cells = [
            self.work,
            self.input,
            self.peer,
            f"{self.seconds:.3g}",
            f"{self.peer_seconds:.3g}",
        ]
        return f"| {' | '.join(cells)} | {self.ratio:,.1f}× | {target}{missed} | {self.quality} |"


def measure_time[Result](
    work: Callable[[], Result], repeats: int = 3, time_budget: float = 2.0
) -> tuple[float, Result]:
    """Return the minimum time of `repeats` calls, and the result. Stop after `time_budget` s."""
    times: list[float] = []
    while not times or (len(times) < repeats and sum(times) < time_budget):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result
