"""Progress: a bar on a terminal, and periodic log lines otherwise."""

import logging
import sys
from collections.abc import Iterable, Iterator
from time import monotonic

# Silent in the library; stages and commands turn it on.
log = logging.getLogger("glassnet")
LOG_INTERVAL_SECONDS = 10.0


def show_progress() -> None:
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    log.propagate = False


def track_progress[Item](items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    if not log.isEnabledFor(logging.INFO):
        yield from items
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, description, total, console=Console(stderr=True), transient=True)
    else:
        last_logged = monotonic()
        for completed_count, item in enumerate(items, 1):
            yield item
            if monotonic() - last_logged > LOG_INTERVAL_SECONDS:
                log.info("%s: %d of %d", description, completed_count, total)
                last_logged = monotonic()
