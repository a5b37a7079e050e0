"""Draws a table's ratios as an SVG bar chart, so that a page's chart can't disagree with its table.

The scale is logarithmic, and bars start at 1. The background is transparent, and every colour has
enough contrast against both white and near black.
"""

import math
import re
from dataclasses import dataclass
from html import escape

from . import markdown
from .comparison import MEMORY, RATIO

COLOURS = ["#2f7fe0", "#d4691e", "#26976b", "#a066d3"]
INK = "#767e88"
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 760, 190, 600, 56, 48
BAR, GAP = 13, 12


@dataclass
class Bar:
    ratio: float | None
    label: str


@dataclass
class Axis:
    low: float
    high: float

    def place(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ratio / self.low) / math.log(self.high / self.low)

    def ticks(self) -> list[float]:
        steps = (1, 2, 5) if self.high / self.low < 2000 else (1,)
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        marks = [step * 10.0**power for power in powers for step in steps]
        return [mark for mark in marks if self.low <= mark <= self.high]


def plain(cell: str) -> str:
    return re.sub(r"[*`]", "", re.sub(r"\[(.*?)\]\(.*?\)", r"\1", cell))


def read_bar(cell: str) -> Bar:
    number = re.match(r"\d[\d,]*(\.\d+)?", cell)
    return Bar(float(number[0].replace(",", "")) or None if number else None, cell)


def read_ratios(page: str, cpu: bool) -> tuple[list[str], dict[str, list[Bar]]]:
    """Gives the tools, and each row's bars, from the CPU's or the GPU's first table of ratios."""
    for table in markdown.read(page):
        header, *rows = ([plain(cell) for cell in row] for row in table)
        columns = [k for k, heading in enumerate(header) if heading.endswith(RATIO)]
        if columns and rows and cpu == any(heading.endswith(MEMORY) for heading in header):
            rows = [row + [""] * (len(header) - len(row)) for row in rows]
            tools = [header[k].removesuffix(RATIO) for k in columns]
            return tools, {row[0]: [read_bar(row[k]) for k in columns] for row in rows}
    kind = "CPU" if cpu else "GPU"
    raise ValueError(f"no {kind} table has a column whose heading ends in '{RATIO.strip()}'")


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str, opacity: float = 1) -> str:
    size = f'width="{width:.1f}" height="{BAR - 2}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}" opacity="{opacity}"/>'


def colour_of(tool: int) -> str:
    return COLOURS[tool % len(COLOURS)]


def draw_legend(tools: list[str]) -> list[str]:
    parts, x = [], LEFT
    for k, tool in enumerate(tools):
        parts += [box(x, 14, 18, colour_of(k)), text(x + 24, 24, tool)]
        x += 52 + 8 * len(tool)
    return parts


def draw_axis(axis: Axis, bottom: float) -> list[str]:
    parts = []
    for tick in axis.ticks():
        x, opacity = axis.place(tick), 1 if tick == 1 else 0.2
        line = f"M{x:.1f} {TOP - GAP}V{bottom}"
        parts.append(f'<path d="{line}" stroke="{INK}" opacity="{opacity}"/>')
        parts.append(text(x, bottom + 16, f"{tick:g}", "middle"))
    caption = "Time over that of the hand-written derivative (lower is faster)"
    return [*parts, text((LEFT + RIGHT) / 2, bottom + 38, caption, "middle")]


def draw_bar(axis: Axis, y: float, bar: Bar, colour: str) -> list[str]:
    start, end = sorted([axis.place(1), axis.place(bar.ratio or 1)])
    label = text(end + 5, y + BAR - 3.5, bar.label, style=f' font-size="11" fill="{colour}"')
    if bar.ratio is None:
        return [label]
    return [box(start, y, max(end - start, 1), colour, 0.35 if "wrong" in bar.label else 1), label]


def draw(page: str, cpu: bool) -> str:
    tools, rows = read_ratios(page, cpu)
    ratios = [bar.ratio for bars in rows.values() for bar in bars if bar.ratio]
    axis = Axis(min([0.5, *ratios]) / 1.1, max([2, *ratios]) * 1.1)
    pitch = BAR * len(tools) + GAP
    bottom = TOP + pitch * len(rows)
    parts = [*draw_legend(tools), *draw_axis(axis, bottom)]
    for index, (name, bars) in enumerate(rows.items()):
        y = TOP + pitch * index
        parts.append(text(LEFT - 12, y + BAR * len(tools) / 2 + 3.5, name, "end"))
        for k, bar in enumerate(bars):
            parts += draw_bar(axis, y + BAR * k, bar, colour_of(k))
    height = bottom + BOTTOM
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    title = "<title>Times of generated derivatives over those of hand-written ones</title>"
    return "\n".join([opening, title, *parts, "</svg>\n"])
