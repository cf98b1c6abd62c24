import pytest

from glassnet import GlassnetError, read_table


@pytest.fixture
def read_content(tmp_path):
    """Read a text, or bytes, as a file: `read("a,b\\n1,2\\n", decimal=",")`."""

    def write_and_read(content, **settings):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **settings)

    return write_and_read


@pytest.fixture
def read_column(read_content):
    """Read cells as the column "x" of a table of two columns."""

    def read_cells(*cells, separator=";", name="x", **settings):
        rows = "".join(f"r{index}{separator}{cell}\n" for index, cell in enumerate(cells))
        frame = read_content(f"key{separator}{name}\n{rows}", **settings)
        actual = frame[name]
        actual.attrs["note_text"] = " ".join(frame.attrs["notes"])
        return actual

    return read_cells


@pytest.fixture
def get_error_message():
    """Return the message of the GlassnetError that a call raises."""

    def get_message(function, *arguments, **settings):
        with pytest.raises(GlassnetError) as error:
            function(*arguments, **settings)
        return str(error.value)

    return get_message
