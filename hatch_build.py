"""Put this repository's own pipeline and examples into the wheel, for `glassnet init`."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TEMPLATE = [
    ".dvc/.gitignore",
    ".dvc/config",
    ".dvcignore",
    ".gitattributes",
    ".github/workflows/reports.yml",
    ".gitignore",
    "data/README.md",
    "data/raw/ames.csv",
    "data/raw/boston.csv",
    "data/raw/mnist_5k.csv.gz",
    "data/raw/mtcars.csv",
    "dvc.yaml",
    "params.yaml",
    "stages",
]


class TemplateBuildHook(BuildHookInterface):
    def initialize(self, version, build_data):
        # An editable install finds these in the checkout, where they cannot go stale.
        if version != "editable":
            build_data["force_include"] |= {name: f"glassnet/template/{name}" for name in TEMPLATE}
