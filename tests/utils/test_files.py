import errno
from pathlib import Path

import pytest

from glassnet.utils.files import replace_atomically


def list_files(root):
    return {path.name: path.read_text() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("directory_name", [None, "tmp"])
def test_file_is_replaced_only_if_the_block_succeeds(tmp_path, directory_name):
    path, directory = tmp_path / "a.csv", directory_name and tmp_path / directory_name
    path.write_text("old")

    def write_and_interrupt():
        with replace_atomically(path, directory) as temporary_path:
            temporary_path.write_text("partial")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_interrupt()
    assert list_files(tmp_path) == {"a.csv": "old"}
    with replace_atomically(path, directory) as temporary_path:
        temporary_path.write_text("new")
    assert list_files(tmp_path) == {"a.csv": "new"}


def test_temporary_directory_may_be_on_another_file_system(tmp_path, monkeypatch):
    rename = Path.replace

    def rename_within_directory(source, destination):
        if source.parent != destination.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, destination)

    monkeypatch.setattr(Path, "replace", rename_within_directory)
    with replace_atomically(tmp_path / "data/a.csv", tmp_path / "tmp") as temporary_path:
        temporary_path.write_text("new")
    assert list_files(tmp_path) == {"a.csv": "new"}
