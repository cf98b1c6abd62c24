"""`glassnet upgrade` on a project whose ignore files predate the current ones."""

from contextlib import chdir

from typer.testing import CliRunner

from glassnet.cli import app
from glassnet.project.tools import commit_paths, run_git


def test_upgrade_untracks_per_row_plots_and_extends_the_ignore_files(project):
    (project / ".gitignore").write_text("/reports/*/*/\n!/reports/*/plots/\n/private")
    (project / ".dvcignore").write_text("__pycache__\n*.bak\n")
    plots = project / "reports/s/plots"
    plots.mkdir(parents=True)
    for name in ("predictions.csv", "leaderboard.csv"):
        (plots / name).write_text("a,b\n1,2\n")
    commit_paths(project, ["."], "Add results")

    with chdir(project):
        first, second = (CliRunner().invoke(app, ["upgrade"]).output for _ in range(2))
    assert "Earlier commits still contain it" in first
    assert "up to date" in second
    run_git(project, "add", "--all")
    assert run_git(project, "ls-files", "reports/s").split() == ["reports/s/plots/leaderboard.csv"]
    assert (plots / "predictions.csv").read_text() == "a,b\n1,2\n"
    assert "/private" in (project / ".gitignore").read_text().splitlines()
    assert {"*.bak", ".DS_Store"} <= set((project / ".dvcignore").read_text().splitlines())
