"""Put a legend under a drawing. The WebAssembly Graphviz can label a graph with plain text only."""

import re
from html import escape

MUTED = "#5b6675"

_MARGIN = 14
_LINE_HEIGHT = 17
_SAMPLE_WIDTH = 24
_LETTER_WIDTH = 5.2


def add_legend(svg: str, keys: dict[str, str], caption: str) -> str:
    """Graphviz's `svg` above a caption and a sample line for each key, given by its attributes.

    The outcome has no XML prolog, so that it can also be pasted into a page.
    """
    opening, _, body = svg[svg.index("<svg") :].partition(">")
    width, height = map(float, re.findall(r'(?:width|height)="([0-9.]+)pt"', opening))

    parts = []
    x, y = float(_MARGIN), height + _LINE_HEIGHT / 2
    for meaning, look in keys.items():
        line = f'<path d="M{x:.0f} {y - 3.5}h{_SAMPLE_WIDTH - 5}" {look}/>'
        parts.append(f'<g stroke="{MUTED}" stroke-width="1.6">{line}</g>')
        parts.append(f'<text x="{x + _SAMPLE_WIDTH:.0f}" y="{y}">{escape(meaning)}</text>')
        x += _SAMPLE_WIDTH + len(meaning) * _LETTER_WIDTH + _MARGIN
    y += _LINE_HEIGHT if keys else 0
    parts.append(f'<text x="{_MARGIN}" y="{y}">{escape(caption)}</text>')

    width = round(max(width, x, 2 * _MARGIN + len(caption) * _LETTER_WIDTH))
    height = round(y + _MARGIN)
    # An unnamed graph is given a made-up title, which would show as a tooltip.
    drawing = re.sub(r"<title>%\d+</title>", "", body.rpartition("</svg>")[0], count=1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(caption)}">\n'
        f'<rect width="{width}" height="{height}" fill="white"/>{drawing}'
        f'<g font-family="Helvetica,sans-serif" font-size="10" fill="{MUTED}">\n'
        + "\n".join(parts)
        + "\n</g>\n</svg>\n"
    )
