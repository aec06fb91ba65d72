"""The one reader of settings: boards, training configs and studies all come through here."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ._errors import InputError, unknown
from ._files import BACKSLASH_ADVICE, StrPath, file_to_read

FORMAT = 1
MAX_FILE_BYTES = 256 * 1024
MAX_NESTING = 8


def plain_name(name: object) -> str:
    """A key or a name without the differences of case and punctuation that people make."""
    return re.sub(r"[-\s]+", "_", str(name).strip().lower())


class Settings(BaseModel):
    """Checked, frozen settings that refuse unknown keys and forgive letter case and quotes."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any], source: object = None) -> Self:
        """These settings from `values`, or an error with `source`, the key and the cause."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            prefix = f"{source}: " if source else ""
            raise InputError(prefix + _explain(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        tidy = {}
        for key, value in _fold_keys(values).items():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
            tidy[key] = _tidy_value(key, value, cls.model_fields[key].annotation)
        return tidy


def _holds(annotation: Any, kind: type) -> bool:
    return annotation is kind or any(_holds(inner, kind) for inner in get_args(annotation))


def _tidy_value(key: str, value: Any, annotation: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_tidy_value(key, item, annotation) for item in value]
    if get_origin(annotation) is Literal and isinstance(value, str):
        if plain_name(value) not in get_args(annotation):
            raise unknown(key, value, get_args(annotation))
        return plain_name(value)
    if isinstance(value, bool) and (_holds(annotation, int) or _holds(annotation, float)):
        raise InputError(f"{key}: needs a number, not {str(value).lower()}")
    # Pydantic would read "1.000" as 1, and half of Europe means a thousand.
    if isinstance(value, str) and _holds(annotation, int) and re.search(r"\d[.,]\d{3}\b", value):
        raise InputError(f"{key}: {value!r} is ambiguous; write the number without separators")
    return value


def _explain(error: ValidationError) -> str:
    first = error.errors(include_url=False)[0]
    where = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"]).lstrip(".")
    if first["type"] == "value_error":
        cause = first["msg"].removeprefix("Value error, ")
    elif first["type"] == "missing":
        cause = "is missing"
    else:
        cause = first["msg"].removeprefix("Input ").replace("valid tuple", "list")
        cause += f" (given: {first['input']!r:.60})"
    return f"{where}: {cause}" if where else cause


def _fold_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in values.items():
        if plain_name(key) in folded:
            raise InputError(f"the key {plain_name(key)!r} is given twice, in different spellings")
        folded[plain_name(key)] = value
    return folded


def _fold_all(value: Any, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _fold_all(item, depth + 1) for key, item in _fold_keys(value).items()}
    if isinstance(value, list):
        return [_fold_all(item, depth + 1) for item in value]
    return value


def _float_or_text(text: str) -> float | str:
    """What may be a thousand is left as text, for the key's type to accept or refuse."""
    return text if re.fullmatch(r"[1-9]\d{0,2}\.000", text) else float(text)


def _parse(text: str) -> dict[str, Any]:
    try:
        return _fold_all(tomllib.loads(text, parse_float=_float_or_text))
    except RecursionError:
        raise InputError(f"values are nested more than {MAX_NESTING} deep") from None
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.rstrip().split("\n")[-1] if not found else text.split("\n")[int(found[1]) - 1]
        hint = ""
        if re.search("[\u201c\u201d\u2018\u2019]", line):
            hint = ' Use straight quotes (").'
        elif "\u00a0" in line:
            hint = " The line holds a no-break space: retype its spaces."
        elif "\\" in line:
            hint = f" {BACKSLASH_ADVICE}"
        raise InputError(f"not valid TOML: {error}: {line.strip()[:80]!r}.{hint}") from None


def _with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r*\n|\r", "\n", text)


def _decode(data: bytes, source: object) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        line = _with_plain_line_ends(before).count("\n") + 1
        raise InputError(
            f"{source}: line {line} is not Unicode text, so its letters could be misread. Open the "
            "file in your editor and save it as UTF-8 (in Notepad: Save as, then Encoding)."
        ) from None


def read_text(path: StrPath) -> str:
    """A small file's text, in any form of Unicode and with any line ends."""
    try:
        with file_to_read(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_FILE_BYTES // 1024} KiB")
    return _with_plain_line_ends(_decode(data, path)).rstrip("\x1a")


def read_settings(path: StrPath) -> dict[str, Any]:
    """The keys and values of a TOML file."""
    try:
        text = read_text(path)
    except TypeError:
        raise InputError(f"expected the path of a TOML file, not {path!r:.60}") from None
    try:
        values = _parse(text)
        version = values.pop("format", FORMAT)
        if str(version).strip() != str(FORMAT):
            raise InputError(
                f"format: this ciaogiro reads format {FORMAT}, not {version!r}. "
                "A file from a newer release needs that release."
            )
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return values


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Command-line `key=value` pairs as settings. A dotted key reaches into a table."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes key=value, not {assignment!r}")
        try:
            value = _parse(f"value = {text}")["value"]
        except ValueError:
            value = text.strip()
            if value.startswith(('"', '["')) and "\\" in value:
                raise InputError(f"--set {key}: not valid TOML. {BACKSLASH_ADVICE}") from None
        outer, *inner = key.split(".")
        for part in reversed(inner):
            value = {plain_name(part): value}
        values = merged(values, {outer: value})
    return values


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides` laid over it, table by table."""
    result = dict(base)
    for key, value in _fold_keys(overrides).items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_tables else value
    return result
