"""Bring a result that an earlier release saved up to date."""

from collections.abc import Mapping, Sequence

from nocurl_core.spec.schema import Column

# The layout of a result's JSON. Version 1 did not state its number, and held no schema or model.
RESULT_VERSION = 2


def check_version(version: int) -> int:
    """Raises `ValueError` for a layout that this release cannot read."""
    if not 1 <= version <= RESULT_VERSION:
        raise ValueError(
            f"This result has version {version}, and this release of nocurl reads versions 1 to "
            f"{RESULT_VERSION}. Upgrade nocurl, or run the job again."
        )
    return version


def columns_of_version_1(nodes: Sequence[str], levels: Mapping[str, list[str]]) -> list[Column]:
    """It knew only numbers and categories, and weighed two levels as 0 and 1."""
    return [
        Column(name=name, kind="category", levels=tuple(levels[name]))
        if name in levels
        else Column(name=name)
        for name in nodes
    ]
