"""Figures of how good the out-of-fold predictions are."""

from collections.abc import Iterator, Sequence
from typing import Literal

from autoens.report.plots import ACCENT, SHADES, Figure, Spec, axis, chart, guide, line, matrix
from autoens.summary import ClassCurves, Diagnostics, Residuals

SHARE = {"range": [-0.02, 1.02], "tickformat": ".0%"}


def quality(diagnostics: Diagnostics) -> Iterator[Figure]:
    if diagnostics.classes:
        yield from _class_curves(diagnostics.classes)
    if diagnostics.confusion:
        yield Figure(
            "Confusion",
            "Rows by their actual and predicted class.",
            matrix(diagnostics.confusion, ",.0f", "predicted", "actual", zmin=0),
        )
    if diagnostics.residuals:
        yield from _residuals(diagnostics.residuals)


def _class_curves(classes: Sequence[ClassCurves]) -> Iterator[Figure]:
    def lines(kind: Literal["roc", "precision_recall", "lift", "calibration"]) -> list[Spec]:
        mode = "lines+markers" if kind == "calibration" else "lines"
        return [line(curves[kind], curves["label"], mode=mode) for curves in classes]

    alone = classes[0] if len(classes) == 1 else None
    diagonal = guide([0, 1], [0, 1])
    chance = [guide([0, 1], [alone["prevalence"]] * 2)] if alone else []
    yield Figure(
        "ROC",
        f"The area under the curve is {alone['auc']:.3f}."
        if alone
        else "The commonest classes, each against the rest.",
        chart([*lines("roc"), diagonal], axis("false positive rate", **SHARE), axis("recall", **SHARE)),
    )
    yield Figure(
        "Precision and recall",
        "What share of flagged rows is right, as more of the class is found.",
        chart([*lines("precision_recall"), *chance], axis("recall", **SHARE), axis("precision", **SHARE)),
    )
    yield Figure(
        "Lift",
        "How much richer in the class the likeliest rows are than rows at random.",
        chart(
            [*lines("lift"), guide([0, 1], [1, 1])],
            axis("rows flagged", **SHARE),
            axis("lift", rangemode="tozero"),
        ),
    )
    yield Figure(
        "Calibration",
        "On the diagonal, a probability means what it says.",
        chart([*lines("calibration"), diagonal], axis("predicted", **SHARE), axis("observed", **SHARE)),
    )


def _residuals(residuals: Residuals) -> Iterator[Figure]:
    density, levels = residuals["density"], residuals["median"]["x"]
    cells = {"type": "heatmap", **density, "colorscale": SHADES, "showscale": False, "showlegend": False}
    ends = [density["x"][0], density["x"][-1]]
    yield Figure(
        "Actual against predicted",
        "Darker cells hold more rows. A perfect model keeps to the diagonal.",
        chart([cells | {"name": "rows"}, guide(ends, ends)], axis("predicted"), axis("actual")),
    )
    band = [
        line(residuals["low"], "5%", line={"width": 0}, showlegend=False),
        line(residuals["high"], "5% to 95%", line={"width": 0}, fill="tonexty", fillcolor="#2458c526"),
        line(residuals["median"], "median", line={"color": ACCENT}),
        guide([levels[0], levels[-1]], [0, 0]),
    ]
    yield Figure(
        "Residuals",
        "Actual less predicted, at each level of the prediction.",
        chart(band, axis("predicted"), axis("residual")),
    )
    yield Figure(
        "Spread of the residuals",
        "The most extreme 1% are left out.",
        chart([{"type": "bar", **residuals["histogram"]}], axis("residual"), axis("rows"), bargap=0.06),
    )
