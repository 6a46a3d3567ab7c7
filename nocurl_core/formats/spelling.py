"""Spell names in formats that cannot hold every character."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from nocurl_core.spec.graph_files import EXACT_NAME

# Line ends, terminal escapes, marks that reverse text, and what XML forbids.
CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_TO_FULL_WIDTH = ord("！") - ord("!")


def printable(text: str) -> str:
    """The text on one line, with each control character written as its escape."""
    return re.sub(CONTROL, lambda match: ascii(match[0])[1:-1], text)


def respell(names: Sequence[str], unsafe: str) -> dict[str, str]:
    """Map each name to a distinct spelling in which nothing matches the pattern `unsafe`.

    Punctuation becomes its full-width twin, which reads the same and means nothing to a parser.
    """
    pattern = re.compile(unsafe)
    taken = set(names)
    spellings = {}
    for name in names:
        spelling = pattern.sub(_stand_in, name)
        if spelling != name or not name:
            stem, copies = spelling, 1
            while spelling in taken:
                copies += 1
                spelling = f"{stem}_{copies}"
            taken.add(spelling)
        spellings[name] = spelling
    return spellings


def exact_name(name: str, spelling: str) -> dict[str, str]:
    """The attribute from which a respelt node's name can be read back."""
    return {} if spelling == name else {EXACT_NAME: quote(name, "", errors="replace")}


def as_attributes(attributes: dict[str, str]) -> list[str]:
    """In the notation of DOT and DAGitty, for values that need no escapes."""
    return [f'{key}="{value}"' for key, value in attributes.items()]


def _stand_in(match: re.Match[str]) -> str:
    return chr(ord(match[0]) + _TO_FULL_WIDTH) if "!" <= match[0] <= "~" else "_"
