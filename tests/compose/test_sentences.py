import numpy as np
import pytest

import reportgen
from reportgen.render import numbers
from reportgen.render.document import Figure, Table
from reportgen.render.shell import quoted
from reportgen.render.wording import Wording
from tests.tables import binary, linear, metrics, noise, prose, table

FRAME = linear(2000).assign(e=np.random.default_rng(1).normal(0, 1e-3, 2000))


@pytest.mark.parametrize(
    ("y", "formula", "sentence"),
    [
        (lambda f: 3 - 2 * f.a, "y ~ a", "One more unit of a goes with 2.00 less y (95% interval 2.00 to 2.00)"),
        (lambda f: 10 * np.log(f.b), "y ~ log(b)", "10% more b goes with 0.953 more y"),
        (lambda f: 50 * np.exp(0.2 * f.b), "log(y) ~ b", "One more unit of b goes with 22% more y"),
        (lambda f: 50 * f.b**-2.0, "log(y) ~ log(b)", "10% more b goes with 17% less y"),
        (lambda f: 4.0 * (f.g == "west"), "y ~ g", "For g, west rather than east goes with 4.00 more y"),
        (lambda f: -((f.b - 4) ** 2), "y ~ b + I(b**2)", "rises with b up to about 4, and falls after that"),
        (lambda f: f.b * (1 + (f.g == "west")), "y ~ b * g", "1.00 for east, 1.00 for north and 2.00 for west"),
        (lambda f: f.a * f.b, "y ~ a * b", "a and b enter the model together"),
    ],
)
def test_effects_are_read_on_the_right_scale(y, formula, sentence):
    assert sentence in prose(reportgen.audit(FRAME.assign(y=y(FRAME) + FRAME.e), formula=formula))


def test_odds_ratios_name_the_event():
    audit = reportgen.audit(binary(), target="won")
    ratio = table(audit, "fit", "coefficients").odds_ratio["a"]
    assert f"One more unit of a goes with {ratio:.2f} times the odds of yes" in prose(audit)


def test_the_results_paragraph_and_table_take_the_academic_form():
    audit = reportgen.audit(linear(), target="y")
    f, adjusted = metrics(audit, "anova")["f"], metrics(audit, "fit")["adj_r2"]
    assert f"F(5, 234) = {f:.2f}, p < .001" in prose(audit)
    assert f"adjusted R² = .{round(100 * adjusted)}" in prose(audit)
    [paper] = [b for b in audit.document().blocks if isinstance(b, Table) and b.name == "paper"]
    assert paper.header == ("Predictor", "B", "SE", "β", "t", "p", "Tolerance", "VIF")


def test_tables_and_figures_are_numbered_in_order_and_long_ones_are_cut():
    blocks = reportgen.audit(noise(400, 130), target="y").document().blocks
    for kind, word in ((Table, "Table"), (Figure, "Figure")):
        labels = [block.label for block in blocks if isinstance(block, kind)]
        assert labels == [f"{word} {k}" for k in range(1, len(labels) + 1)]
    assert max(len(block.rows) for block in blocks if isinstance(block, Table)) <= 42


@pytest.mark.parametrize(
    ("word", "typed"), [("기말고사", "기말고사"), ("y ~ a + b", '"y ~ a + b"'), ("y ~ `$(x)`", "'y ~ `$(x)`'")]
)
def test_advice_is_quoted_for_any_shell_where_it_can_be(word, typed):
    assert quoted(word) == typed


def test_a_name_is_never_taken_for_markup():
    name = "`a` <i>{{ 7 * 7 }}</i>  \ufdd1x\ufdd3"
    spans = Wording("en").text("data.roles.id", column=name)
    assert (spans[0].text, spans[0].style) == ("`a` <i>{{ 7 * 7 }}</i>  x", "name")


@pytest.mark.parametrize(
    ("style", "value", "text"),
    [
        (numbers.num, -1234567.8, "−1,234,568"), (numbers.num, 0.09996, "0.100"), (numbers.num, 3.2e-9, "3.20e−9"),
        (numbers.num, None, "–"), (numbers.num, float("inf"), "∞"), (numbers.fixed, -0.001, "0.00"),
        (numbers.short, 100.0, "100"), (numbers.p_value, 1e-30, "< 0.001"), (numbers.pct, 0.9999, ">99.9%"),
        (numbers.score, 0.9997, "0.9997"), (numbers.score, -4e9, "< −10"), (numbers.ratio, 1.00044, "1.00044"),
        (numbers.academic, "−0.41", "−.41"), (numbers.academic, "10.41", "10.41"),
    ],
)  # fmt: skip
def test_numbers(style, value, text):
    assert style(value) == text
