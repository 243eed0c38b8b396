"""The kinds of value that people write in job specs and in pools' settings."""

import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)

LONGEST_S = 366 * 86_400
_UNITS_S = {"d": 86_400, "h": 3600, "m": 60, "min": 60, "s": 1}
_PART = re.compile(r"(\d{1,12}(?:\.\d{1,9})?) ?(d|h|min|m|s) ?")
_MEMORY = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?(?:([gt])i?b?)?")


def _seconds(value: object) -> float:
    text = str(value).strip().lower()
    if not re.fullmatch(f"(?:{_PART.pattern}){{1,4}}|0", text):
        raise ValueError("write a length of time with its unit, such as 45s, 20m, 1h30m or 2d")
    seconds = sum(float(count) * _UNITS_S[unit] for count, unit in _PART.findall(text))
    if seconds > LONGEST_S:
        raise ValueError("it may be a year at most")
    return seconds


def _as_written(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    counts = zip((*divmod(minutes, 60), round(rest, 3)), "hms", strict=True)
    return "".join(f"{count:g}{unit}" for count, unit in counts if count) or "0s"


def _gigabytes(value: object) -> float:
    if not (match := _MEMORY.fullmatch(str(value).strip().lower())):
        raise ValueError("write an amount of memory, such as 80GB")
    return float(match[1]) * (1000 if match[2] == "t" else 1)


def _listed(value: Any) -> Any:
    """One name stands for a list of one, and a table's cell separates several by commas."""
    return [name for name in map(str.strip, re.split("[,;]", value)) if name] if isinstance(value, str) else value


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be one line of printable text")
    return text


Seconds = Annotated[
    float,
    BeforeValidator(_seconds),
    PlainSerializer(_as_written, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["1h30m"]}),
]
Gigabytes = Annotated[float, BeforeValidator(_gigabytes), WithJsonSchema({"type": "string", "examples": ["80GB"]})]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_printable)]
GivenName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_printable)
]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed), Field(max_length=100)]
Tags = Annotated[Names, AfterValidator(lambda tags: tuple(tag.lower() for tag in tags))]
# No program can be given a NUL, and PostgreSQL cannot store one.
Argument = Annotated[str, Field(pattern=r"^[^\x00]*$")]


def explained(error: ValidationError) -> str:
    """What is wrong, field by field, in a sentence each."""
    plainer = {"extra_forbidden": "there is no such field", "missing": "it is required"}
    faults = []
    for fault in error.errors(include_input=False)[:10]:
        where = ".".join(str(part)[:60] for part in fault["loc"])
        what = plainer.get(fault["type"], fault["msg"].removeprefix("Value error, ").rstrip("."))
        faults.append(f"{where}: {what[0].lower()}{what[1:]}." if where else f"{what}.")
    return " ".join(faults)
