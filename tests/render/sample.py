"""A document with every kind of block and layer, about the size of a real report, and ways to publish it."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

from reportgen.render.document import (
    Badge,
    Bullets,
    Callout,
    Code,
    Document,
    Figure,
    Heading,
    KeyFigures,
    PageBreak,
    Paragraph,
    Scorecard,
    ScoreLine,
    Span,
    Table,
    VerdictCard,
    VerdictCards,
)
from reportgen.render.renderer import Renderer
from reportgen.results import Chart, Layer, Panel

NAMES = ["rooms", "floor_area", "age", "distance to the nearest station in metres, as the crow flies", "tax", "garden"]
HOSTILE_NAMES = [
    '<script>"a" & b</script>',
    "$x^{2$ {{ y }}",
    "_nul\x00l\x1b\ud800",
    "W" * 120,
    "=1+1\nline",
    "무게(kg)",
]
SENTENCES = {
    "en": "Their standard errors are more than three times what they could be, so neither effect can be read alone. ",
    "ko": "표준오차가 가능한 값보다 세 배 이상 커서 각 변수의 효과를 따로 해석하기 어렵습니다. ",
}
TITLES = {"en": "Equal variance", "ko": "등분산성 검정"}
BADGES = [
    Badge("problem", "Problem"),
    Badge("caution", "Caution"),
    Badge("passed", "Passed"),
    Badge("info", "Note"),
    Badge("unchecked", "Not checked"),
]


def scatter(name, points=500):
    rng = np.random.default_rng(points)
    x, y = rng.normal(22, 7, points), rng.standard_t(5, points)
    worst = np.argsort(-y)[:5]
    layers = [
        Layer("hline", y=[0], tone="muted"),
        Layer("points", x.tolist(), y.tolist()),
        Layer("line", np.sort(x).tolist(), (0.004 * (np.sort(x) - 22) ** 2).tolist(), tone="second"),
        Layer("points", x[worst].tolist(), y[worst].tolist(), labels=[str(row) for row in worst], tone="alert"),
    ]
    return Panel("scatter", layers, title=name, x_label=name, y_label="Residual")


def charts(names, title):
    rng = np.random.default_rng(0)
    rows = [*names, *(f"x{index}" for index in range(7))]
    places, effects = list(range(len(rows))), rng.normal(0, 0.3, len(rows))
    folds, centres = list(range(1, 11)), np.linspace(-3, 3, 21)
    correlations = np.corrcoef(rng.normal(size=(len(rows), 6))).ravel().tolist()
    intervals = Layer("intervals", effects.tolist(), places, (effects - 0.1).tolist(), (effects + 0.1).tolist())
    bars = Layer("bars", (1 + 200 * effects**2).tolist(), places)
    lines = [
        Layer("band", folds, low=[0.6] * 10, high=[0.7] * 10, tone="muted", legend="Spread"),
        Layer("line", folds, rng.uniform(0.72, 0.75, 10).tolist(), marked=True, legend=title),
        Layer("line", folds, rng.uniform(0.5, 0.8, 10).tolist(), tone="second", marked=True, legend=names[0]),
    ]
    paths = [
        Layer("line", [1e-3, 0.1, 10], [index, index / 2, index / 30], labels=[name], tone="third")
        for index, name in enumerate(names)
    ]
    histogram = Panel(
        "histogram",
        [Layer("columns", centres.tolist(), (9e4 * np.exp(-(centres**2))).tolist())],
        title=title,
        x_label="Residual",
        y_label="Rows",
    )
    by_fold = Panel("folds", lines, x_scale="integer", title=title, x_label="Fold", y_label="R²")
    return [
        [scatter(names[0], 2000)],
        [Panel("effects", [Layer("vline", x=[0], tone="muted"), intervals], rows=rows, x_label="β")],
        [
            Panel("heatmap", [Layer("heatmap", correlations)], rows=rows, title=title),
            Panel(
                "vif",
                [bars, Layer("vline", x=[5, 10], tone="muted")],
                rows=rows,
                x_scale="log",
                title="VIF",
                x_label="VIF",
            ),
        ],
        [scatter(name) for name in names],
        [scatter(title), histogram],
        [by_fold, Panel("path", paths, x_scale="log", title=title, x_label="Penalty")],
        [scatter(name) for name in names[:4]],
        [scatter(title), histogram, by_fold],
        [by_fold],
        [scatter(title), scatter(names[1], 30)],
        [histogram],
    ]


def table(index, names, title):
    columns, count = [(9, 14), (4, 5), (5, 8), (3, 4), (7, 13)][index % 5]
    values = np.random.default_rng(index).normal(0, 900, (count, columns - 1))
    rows = tuple(
        (names[row % len(names)], *(f"{value:,.2f}".replace("-", "−") for value in values[row])) for row in range(count)
    )
    header = (title, "Estimate", "Standard error", "β", "t", "p", "Lower", "Upper", "VIF")[:columns]
    numeric = (False, *[True] * (columns - 1))
    return Table(
        f"table-{index}", f"Table {index + 1}", title, header, numeric, rows, (Span("R² = 0.74"),), frozenset({1})
    )


def sample(lang="en", names=NAMES, checks=12, paper="a4", title="What goes with house prices?"):
    """`checks` sets the length: each brings a table, and the first eleven a figure."""
    sentence, heading = SENTENCES[lang], TITLES[lang]
    text = (Span(names[0], "name"), Span(" (VIF 12, β = −0.3). "), Span(sentence * 2), Span("--drop age", "code"))
    short = (Span(sentence),)
    anchors = [f"check-{index}" for index in range(checks)]
    blocks = [
        Paragraph(text, "lead"),
        VerdictCards((VerdictCard(f"{heading}?", BADGES[1], short), VerdictCard(f"{heading}?", BADGES[2], short))),
        KeyFigures((("506", "Rows"), ("0.741", "R²"), ("0.716", heading), ("−4.75", "RMSE"))),
        Heading(heading, 2, "findings"),
        *(Callout(BADGES[index // 2], f"{heading}.", text, anchors[0]) for index in range(5)),
        Heading(heading, 2, "scorecard"),
        Scorecard(
            tuple(ScoreLine(heading, BADGES[index % 5], "p < 0.001", anchors[index % checks]) for index in range(10))
        ),
        PageBreak(),
    ]
    all_charts = charts(names, heading)
    for index, anchor in enumerate(anchors):
        section = index // 3 + 1
        if index % 3 == 0:
            blocks += [
                Heading(heading, 1, f"section-{section}", str(section)),
                Paragraph((Span("y = 3.1 − 0.2 × "), Span(names[1], "name")), "equation"),
                Bullets((short, (Span("β", "emphasis"), Span(" and "), Span(heading, "strong")))),
                Paragraph(text, "quote"),
            ]
        blocks += [
            Heading(heading, 2, anchor, f"{section}.{index % 3 + 1}", BADGES[index % 5]),
            Paragraph((Span(f"{heading}?"),), "question"),
            Paragraph(text),
        ]
        if index < len(all_charts):
            blocks.append(Figure(f"figure-{index}", f"Figure {index + 1}", heading, short, Chart(all_charts[index])))
        blocks += [table(index, names, heading), Paragraph(short, "note")]
    blocks.append(Code(f"reportgen audit houses.csv --target {names[0]}"))
    byline = ("Statistics group", "Regression 101", "2 March 2026")
    return Document(
        title,
        "Regression audit of houses.csv",
        byline,
        byline[0],
        "2026-03-02T09:30:00+00:00",
        lang,
        paper,
        tuple(blocks),
    )


def publish(document, folder, *formats, parallel=False, templates=None):
    """Write report.EXTENSION for each format, and return the warnings."""
    with Renderer([folder / f"report{extension}" for extension in formats], parallel) as renderer:
        rendering = renderer.render(document, "{}", "print(1)", templates)
    rendering.write()
    return rendering.warnings


def run_python(script, *arguments, **environment):
    """Run a script in a new interpreter, for what can't be undone in this one."""
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    root = Path(__file__).parents[2]
    run = subprocess.run(command, cwd=root, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run
