"""The changes of a what-if as text, such as price=12, for the command line and for HTTP."""

from collections.abc import Collection, Iterable

from nocurl_core.errors import ParameterError


def parse_changes(texts: Iterable[str], nodes: Collection[str]) -> dict[str, str]:
    """A name may hold = too, so the longest one that is a node is taken."""
    changes: dict[str, str] = {}
    for text in texts:
        if "=" not in text:
            raise ParameterError(f"set takes NAME=VALUE, such as price=12, not {text[:100]!r}.")
        named = [len(node) for node in nodes if text.startswith(f"{node}=")]
        cut = max(named, default=text.index("="))
        if text[:cut] in changes:
            raise ParameterError(f"{text[:cut]!r} is set twice. Give it one value.")
        changes[text[:cut]] = text[cut + 1 :]
    return changes
