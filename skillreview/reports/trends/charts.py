"""Plotly figures as plain data. `meta` names a trace's colour, which the stylesheet supplies."""

from collections.abc import Sequence
from html import escape
from typing import Any

from skillreview.reports.trends.parts import Figure


def text(words: str) -> str:
    """Plotly reads tags and entities in a label."""
    return escape(words, quote=False)


def figure(traces: Sequence[Figure], x: Figure, y: Figure, **layout: Any) -> Figure:
    axis = {"fixedrange": True, "zeroline": False, "automargin": True}
    return {
        "data": list(traces),
        "layout": {
            "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
            "dragmode": False,
            "hovermode": "closest",
            "showlegend": True,
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1,
                "yanchor": "bottom",
                "traceorder": "normal",
            },
            "xaxis": axis | {"showgrid": False} | x,
            "yaxis": axis | y,
            **layout,
        },
    }


def line(name: str, color: str, x: Sequence[Any], y: Sequence[float | None], **more: Any) -> Figure:
    return {
        "type": "scatter",
        "name": text(name),
        "meta": color,
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "connectgaps": False,
        **more,
    }


def bars(name: str, color: str, labels: Sequence[str], counts: Sequence[int]) -> Figure:
    return {
        "type": "bar",
        "orientation": "h",
        "name": text(name),
        "meta": color,
        "y": list(map(text, labels)),
        "x": counts,
    }


def whole_numbers(largest: float) -> Figure:
    return {"rangemode": "tozero"} | ({"dtick": 1} if largest < 8 else {})
