"""Shared field types and the base class of all sections: strict types, no unknown keys."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from glassnet.utils.errors import suggest_name

Auto = Literal["auto"]
PositiveInt = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
PositiveFloat = Annotated[float, Field(gt=0)]
# YAML reads a column called 2024 as a number.
ColumnName = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
# These names end up in paths and in DVC's shell commands.
PLAIN_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
PlainName = Annotated[ColumnName, Field(pattern=PLAIN_NAME)]
WINDOWS_DEVICE_NAME = r"con|prn|aux|nul|(com|lpt)\d"


def _check_portable_keys[Value](sections: dict[str, Value]) -> dict[str, Value]:
    seen: dict[str, str] = {}
    for name in sections:
        if re.fullmatch(WINDOWS_DEVICE_NAME, name, re.IGNORECASE):
            problem = f'has the name "{name}", which Windows reserves for a device. Rename it'
        elif (other := seen.setdefault(name.lower(), name)) != name:
            problem = (
                f'has the names "{other}" and "{name}", which differ only in case and so are '
                "the same path on macOS and Windows. Rename one"
            )
        else:
            continue
        raise PydanticCustomError("unportable_name", "{problem}", {"problem": problem})
    return sections


# For a mapping whose keys become file or directory names.
PortableKeys = AfterValidator(_check_portable_keys)


class Settings(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, raw_params: Any) -> Any:
        if raw_params is None or raw_params is True:
            return {}
        for key in raw_params if isinstance(raw_params, dict) else ():
            if key not in cls.model_fields:
                hint = suggest_name(str(key), cls.model_fields)
                raise PydanticCustomError(
                    "unknown_key",
                    "is not a setting.{hint} Allowed here: {allowed}",
                    {"key": key, "hint": hint, "allowed": ", ".join(cls.model_fields)},
                )
        return raw_params
