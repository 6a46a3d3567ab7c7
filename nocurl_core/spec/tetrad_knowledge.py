"""Read a Tetrad knowledge file into the fields of `Knowledge`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

_SECTIONS = "addtemporal tierstructure forbiddirect requiredirect forbiddengroup requiredgroup"
_HEADING = re.compile(rf"({_SECTIONS.replace(' ', '|')})(?:(?<=tierstructure)\s.*)?", re.I)
_SPACED_NAME = re.compile(r'"([^"]+)"(?!\S)|(\S+)')
_LISTED_NAME = re.compile(r'"([^"]+)"(?=\s*(?:,|$))|([^,\s][^,]*)')
_TIER = re.compile(r"([0-9]{1,9})([*-]{0,2})(\s.*|)")
# Groups and tiers are multiplied out, so a short text could ask for any number of pairs.
_MOST_PAIRS = 1_000_000

_Block = tuple[list[str], list[str]]


class _Line(NamedTuple):
    number: int
    text: str

    def fault(self, what: str) -> ValueError:
        return ValueError(f"line {self.number} of the Tetrad text, {self.text[:60]!r}, {what}")


@dataclass
class _Tier:
    """flags: * forbids edges within the tier, and - forbids those that skip the next one."""

    names: list[str] = field(default_factory=list)
    flags: str = ""


def read_knowledge(text: str) -> dict[str, Any]:
    """Raises `ValueError`, which names the line."""
    lines = [
        _Line(number, line.strip())
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        if line.strip() and not line.lstrip().startswith("//")
    ]
    opening = lines[0].text.lower().split() if lines else []
    if opening not in (["/knowledge"], ["/knowledge", "comma"]):
        raise ValueError(
            "give an object with forbidden, required or tiers, or the text (not the name) of a "
            "Tetrad knowledge file, whose first line is /knowledge"
        )
    name = _LISTED_NAME if "comma" in opening else _SPACED_NAME

    temporal: list[_Line] = []
    forbidden: list[_Block] = []
    required: list[_Block] = []
    for section, body in _sections(lines[1:]):
        if section == "addtemporal":
            temporal += body
        elif section == "tierstructure":
            forbidden += _forbidden_by(_tiers(body, name), is_main=False)
        else:
            blocks = _groups(body, name) if section.endswith("group") else _edges(body, name)
            (forbidden if section.startswith("forbid") else required).extend(blocks)
    tiers = _tiers(temporal, name)
    return {
        "forbidden": _pairs([*forbidden, *_forbidden_by(tiers, is_main=True)]),
        "required": _pairs(required),
        "tiers": [tier.names for tier in tiers.values()],
        "closed_tiers": [at for at, tier in enumerate(tiers.values()) if "*" in tier.flags],
    }


def _sections(lines: list[_Line]) -> list[tuple[str, list[_Line]]]:
    sections: list[tuple[str, list[_Line]]] = []
    for line in lines:
        if heading := _HEADING.fullmatch(line.text):
            sections.append((heading[1].lower(), []))
        elif sections:
            sections[-1][1].append(line)
        else:
            raise line.fault(f"must be one of {_SECTIONS.replace(' ', ', ')}")
    return sections


def _names(text: str, name: re.Pattern[str]) -> list[str]:
    return [quoted or bare.strip() for quoted, bare in name.findall(text)]


def _edges(lines: list[_Line], name: re.Pattern[str]) -> Iterator[_Block]:
    for line in lines:
        if len(ends := _names(line.text, name)) != 2:
            raise line.fault(
                "must hold a cause and an effect; put names with spaces in double quotes"
            )
        yield ends[:1], ends[1:]


def _groups(lines: list[_Line], name: re.Pattern[str]) -> Iterator[_Block]:
    if len(lines) % 2:
        raise lines[-1].fault("holds a group's causes, and needs a line of effects below it")
    for causes, effects in zip(lines[::2], lines[1::2], strict=True):
        yield _names(causes.text, name), _names(effects.text, name)


def _tiers(lines: list[_Line], name: re.Pattern[str]) -> dict[int, _Tier]:
    tiers: dict[int, _Tier] = defaultdict(_Tier)
    for line in lines:
        if not (parts := _TIER.fullmatch(line.text)):
            raise line.fault("must start with a tier's number, such as 1, 1* or 1-")
        tiers[int(parts[1])].flags += parts[2]
        tiers[int(parts[1])].names += _names(parts[3], name)
    return dict(sorted(tiers.items()))


def _forbidden_by(tiers: dict[int, _Tier], is_main: bool) -> Iterator[_Block]:
    """What tiers forbid, apart from what `Knowledge` itself reads from the main ones."""
    causes = [(n, tier) for n, tier in tiers.items() if "-" in tier.flags or not is_main]
    _check_count(len(causes) * len(tiers))
    for (number, tier), (other, effects) in product(causes, tiers.items()):
        skips = "-" in tier.flags and other > number + 1
        if skips or (not is_main and other < number + ("*" in tier.flags)):
            # In a tier, a pattern yields to more precise names. In a pair it would not.
            if any("*" in name for name in tier.names + effects.names):
                raise ValueError(
                    "names in a tierstructure, or in tiers that a - keeps apart, cannot hold *"
                )
            yield tier.names, effects.names


def _pairs(blocks: list[_Block]) -> list[tuple[str, str]]:
    _check_count(sum(len(causes) * len(effects) for causes, effects in blocks))
    # A name on both sides of a group is not its own cause.
    return [
        (cause, effect)
        for causes, effects in blocks
        for cause, effect in product(causes, effects)
        if cause != effect or "*" in cause or len(causes) + len(effects) == 2
    ]


def _check_count(pairs: int) -> None:
    if pairs > _MOST_PAIRS:
        raise ValueError(
            f"the Tetrad text names over {_MOST_PAIRS:,} pairs; use plain tiers, or patterns with *"
        )
