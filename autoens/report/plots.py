"""Plotly figures as plain JSON, which the browser draws. That spares a fit the import of plotly."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autoens.summary import Grid, Points

type Spec = dict[str, Any]

ACCENT, GREY, INK = "#2458c5", "#98a2b3", "#1d2939"
COLOURS = [ACCENT, "#e07b1a", "#14967f", "#b5399a", "#c9a400", "#4fb0e6", "#c8392f", "#6b5b95"]
SHADES = [[0, "#f6f8fc"], [0.5, "#8fb0ee"], [1, "#173f96"]]
LABEL_LENGTH = 32
LAYOUT = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "margin": {"l": 10, "r": 14, "t": 8, "b": 10},
    "height": 290,
    "colorway": COLOURS,
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "hoverlabel": {"namelength": -1},
    "hovermode": "closest",
}
AXIS = {"automargin": True, "gridcolor": "#edf0f5", "zeroline": False, "exponentformat": "SI"}


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    spec: Spec


def plain(text: str) -> str:
    """Plotly reads tags in a label, and the user's text must stay text."""
    return html.escape(text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…", quote=False)


def axis(title: str = "", **more: Any) -> Spec:
    return AXIS | {"title": {"text": html.escape(title, quote=False), "standoff": 8}} | more


def named_axis(names: Sequence[str], title: str = "", **more: Any) -> Spec:
    """Places go by number, so that names which look alike, or like numbers, stay apart."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name) for name in names]}
    return axis(title, showgrid=False, ticklabelstandoff=6, **ticks, **more)


def chart(traces: Sequence[Spec], x: Spec, y: Spec, **layout: Any) -> Spec:
    legend = sum(trace.get("showlegend", True) for trace in traces) > 1
    return {"data": list(traces), "layout": LAYOUT | {"xaxis": x, "yaxis": y, "showlegend": legend} | layout}


def line(points: Points, name: str = "", **more: Any) -> Spec:
    return {"type": "scatter", "mode": "lines", **points, "name": plain(name), **more}


def guide(x: Sequence[float], y: Sequence[float], name: str = "") -> Spec:
    style = {"color": GREY, "dash": "dot", "width": 1.5}
    return line(Points(x=list(x), y=list(y)), name, line=style, showlegend=bool(name), hoverinfo="skip")


def bars(names: Sequence[str], values: Sequence[float], title: str, spreads: Sequence[float] = ()) -> Spec:
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "error_x": {"array": list(spreads), "visible": len(spreads) > 0, "thickness": 1, "color": INK},
        "hoverinfo": "x",
    }
    return chart([trace], axis(title), named_axis(names, autorange="reversed"), height=70 + 26 * len(names))


def matrix(grid: Grid, digits: str, x_title: str = "", y_title: str = "", **more: Any) -> Spec:
    trace = {
        "type": "heatmap",
        "z": grid["z"],
        "colorscale": SHADES,
        "showscale": False,
        "texttemplate": f"%{{z:{digits}}}" if len(grid["x"]) <= 12 else "",
        "hoverinfo": "x+y+z",
        "xgap": 2,
        "ygap": 2,
        **more,
    }
    x, y = named_axis(grid["x"], x_title), named_axis(grid["y"], y_title, autorange="reversed")
    return chart([trace], x, y, height=max(290, 90 + 15 * len(grid["y"])))
