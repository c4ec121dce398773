#!/usr/bin/env python3
"""Draws docs/speed.svg from the tables of docs/performance.md, so that the two cannot differ."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
MEAN = "geometric mean"
# Each panel's two lines of title, and the section and the column that hold its ratios.
PANELS = [
    ("Ten real kernels on a GPU", "H200, against CUDA", "Ten real kernels", "H200"),
    ("The same on 16 cores", "Xeon, against OpenMP", "Ten real kernels", "Xeon"),
    ("The same on two cores", "EPYC, against OpenMP", "Ten real kernels", "EPYC"),
]
MARGIN, NAMES, TOP, PANEL, ROW, OCTAVE = 14, 105, 84, 290, 24, 26
# Bars end at ratios of 1/4 and 8, so that they stay in their panel.
LONGEST_LEFT, LONGEST_RIGHT = 2 * OCTAVE, 3 * OCTAVE


def cells(section: str, column: str) -> dict[str, str]:
    """A column of the section's first table, by each row's first cell, less the row of the worst."""
    text = (DOCS / "performance.md").read_text().split(f"## {section}\n")[1]
    table = next(part for part in text.split("\n\n") if part.startswith("|"))
    head, _, *rows = ([cell.strip(" *") for cell in line.split("|")[1:]] for line in table.splitlines())
    return {row[0]: row[head.index(column)] for row in rows if row[0] != "worst"}


def bar_length(cell: str) -> float:
    """Negative for a ratio below 1. A cell without a number gets no bar."""
    try:
        return min(max(OCTAVE * math.log2(float(cell)), -LONGEST_LEFT), LONGEST_RIGHT)
    except ValueError:
        return 0


def label(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def panel(left: int, title: str, subtitle: str, section: str, column: str) -> list[str]:
    found, one = cells(section, column), left + NAMES + 8 + LONGEST_LEFT
    rows = list(found)
    parts = [label(left, TOP - 30, title, weight="bold"), label(left, TOP - 13, subtitle)]
    for row, workload in enumerate(rows):
        length, y = bar_length(found[workload]), TOP + ROW * row
        name, weight = (MEAN, "bold") if workload == MEAN else (workload.rsplit("-", 1)[0], "normal")
        colour = "#0969da" if length >= 0 else "#d1712b"
        parts += [
            label(left + NAMES, y + 14, name.replace("geometric", "geom."), "end", weight),
            f'<rect x="{one + min(length, 0):.1f}" y="{y + 2}" width="{abs(length):.1f}" height="16" fill="{colour}"/>',
            label(one + max(length, 0) + 6, y + 14, found[workload], weight=weight),
        ]
    return [*parts, f'<path d="M{one} {TOP - 4}v{ROW * len(rows) + 4}" stroke="#59636e"/>']


def main() -> None:
    most_rows = max(len(cells(section, column)) for _, _, section, column in PANELS)
    width, height = MARGIN + PANEL * len(PANELS), TOP + ROW * most_rows + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        label(MARGIN, 24, "alpaka's speed over the baseline's, on a logarithmic scale. Right of the line is faster."),
    ]
    for nth, each in enumerate(PANELS):
        parts += panel(MARGIN + PANEL * nth, *each)
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
