"""Phrases for the evidence behind a figure, and names as people type them."""

from collections.abc import Collection


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def was(count: int) -> str:
    return "was" if count == 1 else "were"


def spelt_as(name: str, known: Collection[str]) -> str:
    """The one of `known` that is meant, whatever the case, or "" if there is none."""
    if name in known:
        return name
    return min((each for each in known if each.casefold() == name.strip().casefold()), default="")
