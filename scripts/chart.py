#!/usr/bin/env python3
"""Draws docs/speed.svg from the tables of docs/performance.md, so that the two cannot differ."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
SUMMARIES = ("geometric mean", "worst")
# Each panel's two lines of title, by the column that holds its ratios.
PANELS = {
    "CUDA": ("CUDA on an H200", "against CUDA"),
    "OpenCL": ("OpenCL on it", "against CUDA"),
    "Vulkan": ("Vulkan on it", "against CUDA"),
    "Xeon": ("16 cores", "against OpenMP"),
    "EPYC": ("Two cores", "against OpenMP"),
}
MARGIN, NAMES, TOP, PANEL, ROW, OCTAVE = 14, 116, 84, 150, 24, 26
# Bars end at ratios of 1/2 and 8, so that they stay in their panel.
LONGEST_LEFT, LONGEST_RIGHT = OCTAVE, 3 * OCTAVE


def columns() -> dict[str, list[str]]:
    """The table of the ten real kernels, by each column's head."""
    text = (DOCS / "performance.md").read_text().split("## Ten real kernels\n")[1]
    table = next(part for part in text.split("\n\n") if part.startswith("|"))
    rows = ([cell.strip(" *") for cell in line.split("|")[1:]] for line in table.splitlines())
    return {head: cells for head, _, *cells in zip(*rows)}


def bar_length(ratio: float) -> float:
    """Negative for a ratio below 1."""
    return min(max(OCTAVE * math.log2(ratio), -LONGEST_LEFT), LONGEST_RIGHT)


def label(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def weight_of(workload: str) -> str:
    return "bold" if workload in SUMMARIES else "normal"


def panel(left: int, title: str, subtitle: str, workloads: list[str], ratios: list[str]) -> list[str]:
    one = left + LONGEST_LEFT
    parts = [label(left, TOP - 30, title, weight="bold"), label(left, TOP - 13, subtitle)]
    for row, (workload, ratio) in enumerate(zip(workloads, ratios)):
        length, y = bar_length(float(ratio)), TOP + ROW * row
        colour = "#0969da" if length >= 0 else "#d1712b"
        parts += [
            f'<rect x="{one + min(length, 0):.1f}" y="{y + 2}" width="{abs(length):.1f}" height="16" fill="{colour}"/>',
            label(one + max(length, 0) + 6, y + 14, ratio, weight=weight_of(workload)),
        ]
    return [*parts, f'<path d="M{one} {TOP - 4}v{ROW * len(ratios) + 4}" stroke="#59636e"/>']


def main() -> None:
    table = columns()
    workloads, first_panel = table["workload"], NAMES + 2 * MARGIN
    width, height = first_panel + PANEL * len(PANELS), TOP + ROW * len(workloads) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        label(MARGIN, 24, "Ten real kernels: alpaka's speed over the baseline's, on a logarithmic scale. Right of the line is faster."),
    ]
    for row, workload in enumerate(workloads):
        parts.append(label(MARGIN + NAMES, TOP + ROW * row + 14, workload.rsplit("-", 1)[0], "end", weight_of(workload)))
    for nth, (column, (title, subtitle)) in enumerate(PANELS.items()):
        parts += panel(first_panel + PANEL * nth, title, subtitle, workloads, table[column])
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
