"""DVC sees neither imports nor undeclared settings, so these tests compare dvc.yaml with both."""

import ast
from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from glassnet.config.paths import STAGES
from glassnet.report.sections.section import PLOT_COLUMNS

ROOT = Path(__file__).parents[2]
PIPELINE = {
    name: stage.get("do", stage)
    for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()
}


def find_source_file(module):
    path = ROOT.joinpath(*module.split("."))
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)


def iter_import_statements(node):
    """Those inside functions too, but not those only a type checker reads."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from iter_import_statements(child)


@cache
def parse_file(path):
    return ast.parse(path.read_bytes())


def iter_project_imports(path):
    for statement in iter_import_statements(parse_file(path)):
        assert not getattr(statement, "level", 0), f"{path}: use an absolute import"
        prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            parts = f"{prefix}{alias.name}".split(".")
            modules = (".".join(parts[: end + 1]) for end in range(len(parts)))
            yield from filter(None, map(find_source_file, modules))


def has_code(path):
    return len(parse_file(path).body) > (ast.get_docstring(parse_file(path)) is not None)


def find_imported_files(stage):
    """Return each project file that the stage can run, with a file that imports it."""
    script = ROOT / "stages" / f"{stage}.py"
    importer = dict.fromkeys([script, script.with_name("__init__.py")], script)
    queue = list(importer)
    for path in queue:
        for imported in iter_project_imports(path):
            if imported not in importer:
                importer[imported] = path
                queue.append(imported)
    return {
        get_relative_path(path): get_relative_path(by)
        for path, by in importer.items()
        if has_code(path)
    }


def get_relative_path(path):
    return path.relative_to(ROOT).as_posix()


def contains_file(dep, file):
    return file == dep or file.startswith(f"{dep}/")


def get_dependency_path(file):
    """The directory or file under which dvc.yaml lists `file`."""
    parts = file.split("/")
    if parts[1:3] == ["report", "sections"]:
        return "/".join(parts[:4])
    return "/".join(parts[: 3 if parts[1] in ("project", "report", "studies", "models") else 2])


@pytest.mark.parametrize("stage", PIPELINE)
def test_a_stage_depends_on_the_code_it_imports_and_on_no_other(stage):
    files = find_imported_files(stage)
    deps = [dep for dep in PIPELINE[stage]["deps"] if dep.startswith(("glassnet/", "stages/"))]
    edits = {}
    for file, importer in files.items():
        if not any(contains_file(dep, file) for dep in deps):
            edits.setdefault(f"add    - {get_dependency_path(file)}", f"{importer} imports {file}")
    for dep in deps:
        if not any(contains_file(dep, file) for file in files):
            edits[f"remove - {dep}"] = "nothing in it is imported"
    lines = [f"  {edit}  ({reason})" for edit, reason in edits.items()]
    assert not lines, "\n".join([f"In dvc.yaml, under the deps of {stage}:", *lines])
    assert "requirements.txt" in PIPELINE[stage]["deps"]


def test_the_search_follows_imports_through_modules_and_into_functions():
    files = find_imported_files("train")
    assert files["glassnet/utils/cluster.py"] == "glassnet/utils/parallel.py"
    assert "glassnet/cli/__init__.py" not in files


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_declares_the_sections_its_script_reads(stage):
    body = parse_file(ROOT / "stages" / f"{stage}.py").body
    sections = next(
        ast.literal_eval(line.value)
        for line in body
        if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) == "SECTIONS"
    )
    expected = ["seed", *(f"studies.${{key}}.{section}" for section in sections)]
    assert PIPELINE[stage]["params"] == expected, f"In dvc.yaml, set {stage}'s params to {expected}"


def test_every_script_is_a_stage():
    scripts = {path.stem for path in (ROOT / "stages").glob("[!_]*.py")}
    assert scripts == set(PIPELINE)


@pytest.mark.parametrize("stage", STAGES)
def test_each_plot_table_is_declared_with_a_title_and_axis_labels(stage):
    declared = {
        path: options for plot in PIPELINE[stage].get("plots", []) for path, options in plot.items()
    }
    columns = {path: {options["x"], options["y"]} for path, options in declared.items()}
    written = PLOT_COLUMNS.get(stage, {})
    assert columns == {f"reports/${{key}}/plots/{n}.csv": set(written[n]) for n in written}
    for path, options in declared.items():
        assert {"title", "x_label", "y_label"} <= set(options)
        assert options.get("cache", True) is path.endswith("/predictions.csv")  # per-row values


def test_only_the_report_stage_imports_plotting_code():
    plotting_stages = [
        stage
        for stage in PIPELINE
        if any(file.startswith("glassnet/report/plots/") for file in find_imported_files(stage))
    ]
    assert plotting_stages == ["report"]
