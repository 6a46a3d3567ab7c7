"""How the lines of a text file split into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from nocurl_core.errors import DataError
from nocurl_core.tables.cells import is_missing, is_number

SPACES = " "
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 20
# In aligned text a cell is quoted, or a date with its time, or a run without spaces.
_ALIGNED_CELL = re.compile(r'"((?:[^"]|"")*)"|([-\d/.]{8,10} \d\d?:[\d:.+]+(?: [AP]M)?|[^ \t]+)')
_WIDE_GAP = re.compile(r" {2,}|\t")
_RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*$|```")


def is_comment(cells: list[str]) -> bool:
    """Whether a row is a comment or a ruled line. #N/A and a label such as #12 are cells."""
    first = cells[0] if cells else ""
    if first.startswith("#"):
        return not is_missing(first) and (len(cells) == 1 or not first[1:2].isalnum())
    is_ruled = "".join(cells[:2]).startswith(("--", "==", ":-", "+-", "``"))
    return is_ruled and _RULE.match(" ".join(cells)) is not None


def split_rows(text: str, delimiter: str, width: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line, counted from 1, and its cells. `width` helps with aligned text."""
    lines = io.StringIO(text, newline=None)
    if delimiter == SPACES:
        for number, line in enumerate(lines, 1):
            yield number, _split_aligned(line.strip(), width)
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error:
        raise DataError(
            f"A cell is longer than {csv.field_size_limit():,} characters. "
            "Look for a quote that is never closed, or set delimiter."
        ) from None


def _split_aligned(line: str, width: int) -> list[str]:
    if '"' in line or ":" in line:
        cells = [quoted or bare for quoted, bare in _ALIGNED_CELL.findall(line)]
    else:
        cells = line.split()
    if width and len(cells) > width and len(spaced := _WIDE_GAP.split(line)) == width:
        return [cell.strip() for cell in spaced]
    return cells


def aligned_width(head: str) -> int:
    """The number of columns. If names or labels hold spaces, only wider gaps part them."""
    lines = [line.strip() for line in head.splitlines() if line.strip()][-_SAMPLE_ROWS:]
    by_spaces = [_split_aligned(line, 0) for line in lines]
    by_gaps = {len(_WIDE_GAP.split(line)) for line in lines}
    if len(by_gaps) == 1 and 1 < min(by_gaps) == min(map(len, by_spaces)):
        return min(by_gaps)
    return usual_width(by_spaces)


def find_delimiter(head: str) -> str:
    """Judge by the last lines of the head, which are below any title."""
    if declared := re.match(r'"?sep=(.)"?[\r\n]', head, re.IGNORECASE):
        return declared[1]
    lines = [line for line in io.StringIO(head, newline=None) if line.strip() and line[0] != "#"]
    sample = "".join(lines[-_SAMPLE_ROWS:])
    # Quoted cells may hold any mark, line ends included.
    bare = re.sub(r'"[^"]*"', "x", "".join(lines)).splitlines()[-_SAMPLE_ROWS:]
    lines_with = {mark: sum(mark in line for line in bare) for mark in _DELIMITERS}
    most = max(lines_with.values())
    likely = [mark for mark, count in lines_with.items() if count >= 0.7 * most]
    if 2 * most <= len(bare) or (likely == [","] and 2 * sum(map(_is_aligned, bare)) > len(bare)):
        is_spaced = usual_width([line.split() for line in bare]) > 1
        return SPACES if is_spaced else likely[0] if most else ","
    if likely[1:] == [","] and not re.search(r",\D|\D,", "\n".join(bare[1:])):
        # Commas that stand only between digits belong to the numbers.
        return likely[0]
    if len(likely) > 1:
        import clevercsv

        dialect = clevercsv.Detector().detect(sample[:20_000], delimiters=likely)
        if dialect is not None and dialect.delimiter in likely:
            return str(dialect.delimiter)
    return likely[0]


def _is_aligned(line: str) -> bool:
    """Whether spaces part the cells, and any comma is within a number."""
    cells = line.split()
    return len(cells) > 1 and all(is_number(cell) for cell in cells if "," in cell)


def usual_width(rows: list[list[str]]) -> int:
    """The most common number of cells in the last rows."""
    counts = Counter(map(len, rows[-_SAMPLE_ROWS:]))
    return max(counts, key=lambda width: (counts[width], width), default=0)
