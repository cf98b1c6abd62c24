"""Loading params.yaml as DVC does, and reporting a validation error in one line."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.tokens import AliasToken

from glassnet.config.base import PlainName, PortableKeys, Settings
from glassnet.config.bayes import BayesSettings
from glassnet.config.data import DataSettings
from glassnet.config.evaluate import EvaluateSettings
from glassnet.config.explain import ExplainSettings
from glassnet.config.prepare import PrepareSettings
from glassnet.config.reduce import ReduceSettings
from glassnet.config.report import ReportSettings
from glassnet.config.train import TrainSettings
from glassnet.utils.errors import GlassnetError


class StudySettings(Settings):
    data: DataSettings
    prepare: PrepareSettings
    train: TrainSettings
    evaluate: EvaluateSettings
    explain: ExplainSettings | Literal[False]
    bayes: BayesSettings | Literal[False]
    reduce: ReduceSettings | Literal[False]
    report: ReportSettings = Field(default_factory=ReportSettings)


class Params(Settings):
    seed: Annotated[int, Field(ge=0)]
    studies: Annotated[dict[PlainName, StudySettings], PortableKeys]


def load_params(path: Path) -> Params:
    try:
        # ruamel.yaml reads YAML 1.2, as DVC does: `no` is text and `1e-05` a number.
        raw_params = YAML(typ="safe", pure=True).load(path)
    except FileNotFoundError:
        raise GlassnetError(
            f"There is no {path}. Go to a project's directory, or start one with `glassnet init`."
        ) from None
    except YAMLError as error:
        raise GlassnetError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    _check_dvc_compatibility(raw_params, path, [])
    if "DVC_STAGE" in os.environ:  # DVC sets it for the command of a stage
        _reject_aliases(path)
    return validate(Params, raw_params, str(path))


def _reject_aliases(path: Path) -> None:
    """`dvc exp run -S` edits the shared node, and a stage cannot tell whether that happened."""
    for token in YAML(typ="safe", pure=True).scan(path.read_bytes()):
        if isinstance(token, AliasToken):
            raise GlassnetError(
                f"{path}, line {token.start_mark.line + 1}: with the YAML alias *{token.value}, "
                "`dvc exp run -S` is ignored or changes every section that shares it. Undo any "
                "such change, then run `glassnet run`, which replaces each alias with its value."
            )


def _check_dvc_compatibility(raw_params: Any, path: Path, keys: list[object]) -> None:
    """DVC crashes on a date and on keys of mixed types, and skips a study named by a number."""
    if isinstance(raw_params, dict) and any(isinstance(key, str) for key in raw_params):
        for key in raw_params:
            if not isinstance(key, str):
                key_path = ".".join(map(str, [*keys, key]))
                raise GlassnetError(f'{path}: {key_path}: DVC needs this in quotes. Write "{key}".')
    is_numbered_study = len(keys) == 2 and keys[0] == "studies" and not isinstance(keys[1], str)
    if is_numbered_study or isinstance(raw_params, date):
        key_path, value = ".".join(map(str, keys)), keys[1] if is_numbered_study else raw_params
        raise GlassnetError(f'{path}: {key_path}: DVC needs this in quotes. Write "{value}".')
    if isinstance(raw_params, dict | list):
        for key, child in (
            raw_params.items() if isinstance(raw_params, dict) else enumerate(raw_params)
        ):
            _check_dvc_compatibility(child, path, [*keys, key])


def validate[Validated: Settings](
    settings_class: type[Validated], raw_params: Any, source: str
) -> Validated:
    """Validate `raw_params`, from a file or an estimator's arguments. `source` prefixes errors."""
    try:
        return settings_class.model_validate(raw_params)
    except ValidationError as error:
        raise GlassnetError(f"{source}: {_describe_errors(error.errors(), raw_params)}.") from None


def _describe_errors(errors: list[ErrorDetails], raw_params: Any) -> str:
    # A union fails once per member. The deepest error is from the member that the user intended,
    # and all errors at that key are reported.
    paths = [_get_key_path(error, raw_params) for error in errors]
    path = paths[0]
    for other in paths:
        if other[: len(path)] == path:
            path = other
    errors_at_path = [
        error for error, error_path in zip(errors, paths, strict=True) if error_path == path
    ]
    key, first = ".".join(path) or "the file", errors_at_path[0]
    if first["type"] in ("unknown_key", "unportable_name"):
        return f"{key} {first['msg']}"
    if first["type"] == "missing":
        is_section = path[-1] in StudySettings.model_fields and path[-1] != "data"
        return f"{key} is missing. Add it" + ("; {} means all defaults" if is_section else "")
    allowed = " or ".join(dict.fromkeys(map(_describe_constraint, errors_at_path)))
    return f"{key} is {first['input']!r}, but it {allowed}".replace(" or should be", " or")


def _describe_constraint(error: ErrorDetails) -> str:
    if error["type"] == "string_pattern_mismatch":
        return "should be a name of at most 64 letters A-Z, digits, _ and -"
    if error["type"] == "model_type":
        return "should be a section of keys, as in {key: value}"
    return "should " + error["msg"].split("should ", 1)[-1]


def _get_key_path(error: ErrorDetails, raw_params: Any) -> list[str]:
    """Return the user's keys in an error's location, without pydantic's union member tags."""
    path = []
    for segment in error["loc"]:
        is_key = isinstance(raw_params, dict) and segment in raw_params
        if is_key or (isinstance(raw_params, list) and isinstance(segment, int)):
            raw_params = raw_params[segment]
            path.append(str(segment))
    if error["type"] == "missing":
        path.append(str(error["loc"][-1]))
    elif error["type"] == "unknown_key":
        path.append(str(error["ctx"]["key"]))
    return path
