"""Writing a file that the user named: atomically, and overwriting only with --force."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glassnet.utils.errors import GlassnetError
from glassnet.utils.files import replace_atomically


def check_output(path: Path, force: bool) -> None:
    if path.is_dir():
        raise GlassnetError(f"{path} is a directory. Name a file to write.")
    if os.path.lexists(path) and not force:
        raise GlassnetError(f"{path} exists. Choose another name, or add --force to replace it.")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """`replace_atomically`, with an `OSError` converted to a message for the user."""
    try:
        with replace_atomically(path) as temporary_path:
            yield temporary_path
    except OSError as error:
        raise GlassnetError(
            f"{path} cannot be written ({error.strerror}). Close it if another program has it "
            "open, or choose another path."
        ) from None
