"""The radar, as a Plotly figure.

It is written as plain data, which costs a page nothing; the tests have Plotly validate it.
"""

from typing import Any

from django.utils.translation import gettext as _

from skillreview.method.rubric import NAMES, Scores

Figure = dict[str, Any]


def radar(current: Scores, baseline: Scores | None, model: Scores | None) -> Figure:
    labels = {d: _(name.template).replace(" ", "<br>") for d, name in NAMES.items()}
    for dimension in (d for d in NAMES if current[d] is None):
        labels[dimension] += "<br>" + _("(not measured)")
    traces = [_area(model or current, labels)]
    if baseline:
        traces.append(
            _outline(_("Baseline, static"), "baseline", baseline, labels)
            | {"line": {"dash": "dot"}}
        )
    traces.append(_outline(_("Current, static"), "current", current, labels))
    if model:
        traces.append(
            _outline(_("Current, model"), "model", model, labels)
            | {"marker": {"symbol": "diamond"}}
        )
    return {
        "data": traces,
        "layout": {
            "margin": {"l": 100, "r": 100, "t": 32, "b": 28},
            "dragmode": False,
            "showlegend": len(traces) > 2,
            "legend": {"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.1},
            "polar": {
                "gridshape": "linear",
                "angularaxis": {
                    "categoryarray": list(labels.values()),
                    "direction": "clockwise",
                    "ticks": "",
                },
                "radialaxis": {
                    "range": [0, 10.4],
                    "tickvals": [2, 4, 6, 8, 10],
                    "ticks": "",
                    "showline": False,
                    "angle": 90,
                    "tickangle": 90,
                },
            },
        },
    }


def _outline(name: str, role: str, scores: Scores, labels: dict[int, str]) -> Figure:
    around = [*NAMES, 1]
    return {
        "type": "scatterpolar",
        "name": name,
        "meta": role,
        "mode": "lines+markers",
        "r": [scores[dimension] for dimension in around],
        "theta": [labels[dimension] for dimension in around],
        "connectgaps": False,
        "hovertemplate": "%{theta}: %{r}",
    }


def _area(scores: Scores, labels: dict[int, str]) -> Figure:
    """One wedge between each two measured neighbours, so that a missing score leaves a hole."""
    radii: list[int | None] = []
    angles: list[str] = []
    for first, second in zip(NAMES, [*list(NAMES)[1:], 1], strict=True):
        if scores[first] is not None and scores[second] is not None:
            radii += [0, scores[first], scores[second], 0]
            angles += [labels[first], labels[first], labels[second], labels[second]]
    return {
        "type": "scatterpolar",
        "meta": "area",
        "mode": "none",
        "fill": "toself",
        "r": radii,
        "theta": angles,
        "hoverinfo": "skip",
        "showlegend": False,
    }
