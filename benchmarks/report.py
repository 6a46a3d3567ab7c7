"""What a suite yields, and how it is written into docs/benchmarks.md."""

import os
import platform
import re
from pathlib import Path
from typing import NamedTuple

import psutil
from threadpoolctl import threadpool_info

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def __str__(self):
        return f"{self.title}\n\n{_grid(self.header, map(_line, self.rows))}"


class Target(NamedTuple):
    goal: str
    measured: str
    met: bool

    def __str__(self):
        return f"{'met' if self.met else 'MISSED'}: {self.goal}: {self.measured}"


def duration(seconds):
    """Three significant digits, with a unit."""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{float(f'{seconds:.3g}'):g} s"


def machine():
    """The hardware and the libraries that set the speed."""
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}, {blas.get('architecture', 'default')} BLAS kernels"
    )


def publish(suite, items, order, page=PAGE):
    """Put a suite's first table in its section, if it has one, and list its missed targets."""
    text = page.read_text(encoding="utf-8")
    if f"<!-- {suite} -->" in text:
        text = replace_section(text, suite, next(str(t) for t in items if isinstance(t, Table)))
    lines = text.splitlines()
    listed = lines[lines.index("<!-- missed -->") : lines.index("<!-- /missed -->")]
    targets = [item for item in items if isinstance(item, Target)]
    fresh = [_line([suite, each.goal, each.measured]) for each in targets if not each.met]
    rows = []
    for name in order:
        rows += fresh if name == suite else [row for row in listed if row.startswith(f"| {name} |")]
    text = replace_section(text, "missed", _grid(["suite", "target", "measured"], rows))
    page.write_text(
        replace_section(text, "machine", f"Measured on: {machine()}."), encoding="utf-8"
    )


def replace_section(text, name, body):
    """Put `body` between the section's two markers."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    return f"{text[: text.index(opening)]}{opening}\n{body}\n{text[text.index(closing) :]}"


def _line(cells):
    return f"| {' | '.join(map(str, cells))} |"


def _grid(header, lines):
    return "\n".join([_line(header), _line(["---"] * len(header)), *lines])
