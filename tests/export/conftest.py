"""Real engines. Each exports a study's network, runs it on rows, and returns a DataFrame."""

import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psycopg
import pytest
from typer.testing import CliRunner

from glassnet.cli import app

TABLE = 't"; DROP TABLE t; --'
COLUMN_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}


@pytest.fixture(scope="session")
def run_command():
    def run(root, *arguments):
        with chdir(root):
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="session")
def postgres_url():
    """Start a server on a free loopback port. PostgreSQL refuses to run as root."""
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not initdb:
        pytest.skip("PostgreSQL is not installed: initdb was not found")
    user, password = "nobody" if os.geteuid() == 0 else None, secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # Not under tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory() as directory:

        def run_program(name, *arguments):
            command = [Path(initdb).resolve().with_name(name), "-D", "data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, timeout=120)

        Path(directory, "password").write_text(password)
        if user:
            shutil.chown(directory, user)
            shutil.chown(Path(directory, "password"), user)
        authentication = ["-U", "test", "-A", "scram-sha-256", "--pwfile", "password"]
        run_program("initdb", "--no-sync", "--no-locale", "-E", "UTF8", *authentication)
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run_program("pg_ctl", "start", "-l", "server.log", "-o", options)
        try:
            yield f"postgresql://test:{password}@127.0.0.1:{port}/postgres"
        finally:
            run_program("pg_ctl", "stop", "-m", "immediate")


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def run_query(connection, dialect, query, rows):
    types = {name: COLUMN_TYPES.get(rows[name].dtype.kind, "TEXT") for name in rows}
    if dialect != "sqlite":
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        types |= dict.fromkeys(rows.select_dtypes("datetimetz"), "TIMESTAMPTZ")
    columns = ", ".join(f"{quote_identifier(name)} {kind}" for name, kind in types.items())
    connection.execute(f"CREATE TEMPORARY TABLE {quote_identifier(TABLE)} ({columns})")
    values = rows.astype(object).where(rows.notna(), None).to_numpy().ravel()
    row_template = f"({', '.join(['%s' if dialect == 'postgres' else '?'] * rows.shape[1])})"
    connection.execute(
        f"INSERT INTO {quote_identifier(TABLE)} VALUES {', '.join([row_template] * len(rows))}",
        [str(value) if isinstance(value, pd.Timestamp) else value for value in values],
    )
    cursor = connection.execute(query)
    names = [column[0] for column in cursor.description]
    assert names[: rows.shape[1]] == list(rows)
    is_arrow = dialect == "duckdb"  # its rows would need pytz for a time zone
    output = cursor.df() if is_arrow else pd.DataFrame(cursor.fetchall(), columns=names)
    return output.iloc[:, rows.shape[1] :]


def run_onnx(path, rows):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    feed = {
        each.name: rows[each.name].to_numpy(np.float64 if "double" in each.type else object)
        for each in session.get_inputs()
    }
    names = [each.name for each in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, session.run(None, feed), strict=True)))


@pytest.fixture(params=["onnx", "sqlite", "duckdb", "postgres"])
def engine(request):
    return request.param


@pytest.fixture
def run_export(request, engine, run_command, tmp_path):
    """`run_export(root, rows, *options)` returns the columns that the export adds to `rows`."""

    def run(root, rows, *options):
        path = tmp_path / ("model.onnx" if engine == "onnx" else "model.sql")
        sql_options = ["--dialect", engine, "--table", TABLE] * (engine != "onnx")
        run_command(root, "export", "study", "-o", path, "--force", *sql_options, *options)
        if engine == "onnx":
            return run_onnx(path, rows)
        if engine == "postgres":
            connection = psycopg.connect(request.getfixturevalue("postgres_url"))
        else:
            connection = {"sqlite": sqlite3, "duckdb": duckdb}[engine].connect(":memory:")
        with closing(connection):
            return run_query(connection, engine, path.read_text("utf-8"), rows)

    return run
