#!/usr/bin/env python3
"""Draws docs/speed.svg from the tables of docs/performance.md, so that the two cannot differ."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WORKLOADS = {
    "triad-f32": "triad",
    "dot-f32": "dot product",
    "stencil-2d-f32": "2-D stencil",
    "transpose-f32": "transpose",
    "matmul-f32": "matrix product",
    "nbody-f32": "n-body",
    "blackscholes-f32": "Black-Scholes",
    "mandelbrot-f32": "Mandelbrot",
    "sort-u32": "sort",
    "**geometric mean**": "23 kernels, geom. mean",
    "**worst**": "the worst of the 23",
}
# Each panel's two lines of title, and the section and the column that hold its ratios.
PANELS = [
    ("NVIDIA H100", "against tuned CUDA", "Against CUDA", "ratio"),
    ("Xeon, 16 cores", "against plain OpenMP", "Against OpenMP", "plain"),
    ("Xeon, 16 cores", "against tuned OpenMP", "Against OpenMP", "tuned"),
]
LEFT, TOP, PANEL, ROW, OCTAVE = 170, 84, 230, 24, 26


def ratios(section: str, column: str) -> dict[str, float]:
    """The first column of that name, in the section's first table."""
    text = (DOCS / "performance.md").read_text().split(f"## {section}\n")[1]
    table = next(part for part in text.split("\n\n") if part.startswith("|"))
    head, _, *rows = ([cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines())
    return {row[0]: float(row[head.index(column)].strip("*")) for row in rows}


def label(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def main() -> None:
    width, height = LEFT + PANEL * len(PANELS), TOP + ROW * len(WORKLOADS) + 12
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        label(14, 24, "alpaka's speed over the baseline's, on a logarithmic scale. Right of the line is faster."),
    ]
    for row, name in enumerate(WORKLOADS.values()):
        parts.append(label(LEFT - 10, TOP + ROW * row + 14, name, "end"))
    for panel, (device, baseline, section, column) in enumerate(PANELS):
        one, found = LEFT + PANEL * panel + 60, ratios(section, column)
        parts += [label(one - 40, TOP - 30, device, weight="bold"), label(one - 40, TOP - 13, baseline)]
        for row, workload in enumerate(WORKLOADS):
            ratio, y = found[workload], TOP + ROW * row
            length = OCTAVE * math.log2(ratio)
            colour = "#0969da" if ratio >= 1 else "#d1712b"
            parts += [
                f'<rect x="{one + min(length, 0):.1f}" y="{y + 2}" width="{abs(length):.1f}" height="16" fill="{colour}"/>',
                label(one + max(length, 0) + 6, y + 14, f"{ratio:.2f}"),
            ]
        parts.append(f'<path d="M{one} {TOP - 4}V{height - 10}" stroke="#59636e"/>')
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
