"""A self-contained HTML page. Arguments named `body` are markup; all others are plain text."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import accumulate, islice, pairwise
from typing import Any, Final, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from carmen2.pages.drawing import MUTED, Dot, Drawing, Label, Legend, Mark, Shape, Swatch

HELP: Final = (
    "Point at a map or chart for its values, or Tab to it and use the arrow keys. "
    "To zoom a map, double-click or press + and −, and then drag it."
)

#: Paths are written in whole tenths of a unit, as steps from the point before.
_STEPS_PER_UNIT = 10


class Cell(NamedTuple):
    """A table's cell with small print below it, and more that shows on request."""

    text: str
    small: str = ""
    counts: str = ""


def page(title: str, body: Iterable[str], *, script: str | None = None, data: Any = None) -> bytes:
    """Return a page that may fetch nothing, and runs only our scripts. `script` names one more."""
    code = "".join(_resource(name) for name in ("page.js", script) if name)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    # Nothing in the data can end its element once no "<" is left.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    content = "\n".join(body)
    # A file's name, which may label a database, need not be valid Unicode.
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_escape(title)}</title>
<style>{_resource("page.css")}</style>
</head>
<body>
<main>
<h1>{_escape(title)}</h1>
{content}
</main>
<div id="tip" role="status" hidden></div>
<script id="data" type="application/json">{packed}</script>
<script>{code}</script>
</body>
</html>
""".encode(errors="replace")


def heading(text: str) -> str:
    return f"<h2>{_escape(text)}</h2>"


def paragraph(text: str, kind: str = "") -> str:
    """`kind` may be "note" or "problem"."""
    return f'<p class="{kind}">{_escape(text)}</p>'


def side_by_side(*body: str) -> str:
    """Return blocks in as many columns as the screen has room for."""
    return f'<div class="pair">{"".join(f"<div>{each}</div>" for each in body)}</div>'


def folded(summary: str, body: str, *, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{_escape(summary)}</summary>{body}</details>"


def choice(label: str, body: Mapping[str, Iterable[str]]) -> str:
    """Return a menu, and the sections of which it shows one."""
    sections = "".join(
        f'<section class="choice"{" hidden" * bool(number)}>{"".join(each)}</section>'
        for number, each in enumerate(body.values())
    )
    return f'<p class="controls">{_menu("choice", label, body)}</p>{sections}'


def counts_switch(label: str) -> str:
    """Return the checkbox that shows the `counts` of every `Cell`."""
    box = '<input type="checkbox" id="counts">'
    return f'<p class="controls"><label>{box} {_escape(label)}</label></p>'


def table(
    name: str, header: Iterable[str], rows: Iterable[Iterable[object]], *, labels: int = 1
) -> str:
    """Return a table whose first `labels` columns name the row; the rest align as numbers."""

    def line(tag: str, cells: Iterable[object]) -> str:
        marked = (
            f'<{tag} class="{"label" if column < labels else "number"}">{_cell(cell)}</{tag}>'
            for column, cell in enumerate(cells)
        )
        return f"<tr>{''.join(marked)}</tr>"

    body = "\n".join(line("td", row) for row in rows)
    # The frame takes the focus, so that the arrow keys can scroll a wide table.
    return (
        f'<div class="frame" role="region" aria-label="{_escape(name)}" tabindex="0"><table>'
        f"<thead>{line('th', header)}</thead>\n<tbody>{body}</tbody></table></div>"
    )


def legend(key: Legend, measure: str = "") -> str:
    """Return a row of swatches. They are SVG, since browsers print no backgrounds."""
    items = [f"<li>{_escape(key.heading)}:</li>"] if key.heading else []
    items += [f"<li>{_swatch(each)}{_escape(each.meaning)}</li>" for each in key.swatches]
    return f'<ul class="legend" data-measure="{measure}">{"".join(items)}</ul>'


def chart(drawing: Drawing) -> str:
    """Return a drawing under its title."""
    return heading(drawing.title) + _svg(drawing, "chart")


def zoomable(drawing: Drawing) -> str:
    """Return a map with the buttons that zoom it."""
    buttons = "".join(
        f'<button type="button" data-zoom="{factor}" aria-label="{name}">{sign}</button>'
        for factor, name, sign in ((3, "Zoom in", "+"), (1 / 3, "Zoom out", "−"))
    )
    return f'<div class="viewer">{_svg(drawing, "map")}<span class="zoom">{buttons}</span></div>'


def count_controls(measures: Mapping[Any, str], chosen: str, by: str, groups: Iterable[str]) -> str:
    """Return the form that count_map.js reads."""
    radios = "".join(
        f'<label><input type="radio" name="measure" value="{measure}"'
        f"{' checked' * (measure == chosen)}> {_escape(name)}</label>"
        for measure, name in measures.items()
    )
    search = '<input type="search" name="find" list="names"><datalist id="names"></datalist>'
    menu = _menu("group", by, groups) if by else ""
    return (
        f'<form class="controls" autocomplete="off">{radios}{menu}<label>Find {search}</label>'
        "</form><noscript>This page needs JavaScript for its controls and tables.</noscript>"
    )


def _menu(name: str, label: str, options: Iterable[str]) -> str:
    items = "".join(f"<option>{_escape(option)}</option>" for option in options)
    return f'<label>{_escape(label)} <select id="{name}">{items}</select></label>'


def _cell(cell: object) -> str:
    if not isinstance(cell, Cell):
        return _escape(cell)
    small = f"<small>{_escape(cell.small)}</small>" if cell.small else ""
    counts = f'<small class="counts">{_escape(cell.counts)}</small>' if cell.counts else ""
    return _escape(cell.text) + small + counts


def _swatch(swatch: Swatch) -> str:
    paint = f'fill="{swatch.colour}" stroke="{MUTED}" stroke-width=".6"'
    if (radius := swatch.radius) is None:
        width, height, shape = 20.0, 14.0, f'<rect x="1" y="1" width="18" height="12" {paint}/>'
    else:
        width = height = 2 * radius + 2
        shape = f'<circle cx="50%" cy="50%" r="{radius:.1f}" {paint}/>'
    return f'<svg width="{width:.0f}" height="{height:.0f}" aria-hidden="true">{shape}</svg>'


def _svg(drawing: Drawing, kind: str) -> str:
    shapes = [mark for mark in drawing.marks if isinstance(mark, Shape)]
    paths = _path_data([line for shape in shapes for line in shape.lines])
    body = "\n".join([_element(mark, paths) for mark in drawing.marks])
    return (
        f'<svg class="drawing {kind}" viewBox="0 0 {drawing.width:g} {drawing.height:g}" '
        f'tabindex="0" role="application" aria-label="{_escape(drawing.title)}. '
        f'The arrow keys step through its values.">\n{body}\n</svg>'
    )


def _element(mark: Mark, paths: Iterator[str]) -> str:
    """A shape takes the next of `paths` for each of its lines."""
    if isinstance(mark, Label):
        turn = " rotate(-90)" if mark.is_upright else ""
        return (
            f'<text transform="translate({mark.x:.1f} {mark.y:.1f}){turn}" '
            f'text-anchor="{mark.anchor}" font-size="{mark.size:g}">{_escape(mark.text)}</text>'
        )
    fill, stroke, width = mark.style
    rest = f'fill="{fill}" stroke="{stroke}" stroke-width="{width:g}"'
    if mark.tip:
        rest += f' data-tip="{_escape(mark.tip)}"'
    if mark.row is not None:
        rest += f' data-row="{mark.row}"'
    if isinstance(mark, Dot):
        return f'<circle cx="{mark.x:.1f}" cy="{mark.y:.1f}" r="{mark.radius:.1f}" {rest}/>'
    return f'<path d="{"".join(islice(paths, len(mark.lines)))}" {rest}/>'


def _path_data(lines: Sequence[ArrayLike]) -> Iterator[str]:
    """The style sheet scales a path down by `_STEPS_PER_UNIT`. A map has thousands of lines."""
    flat = [np.ravel(line) for line in lines]
    numbers = np.rint(np.concatenate([[], *flat]) * _STEPS_PER_UNIT).astype(int)
    steps = (numbers[2:] - numbers[:-2]).tolist()
    for start, end in pairwise(accumulate(map(len, flat), initial=0)):
        if end - start <= 2:
            yield ""
            continue
        x, y = numbers[start : start + 2].tolist()
        own = msgspec.json.encode(steps[start : end - 2])[1:-1].decode()
        yield f"M{x},{y}l{own}".replace(",-", "-").replace(",", " ")


def _escape(value: object) -> str:
    return html.escape(str(value))


def _resource(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
