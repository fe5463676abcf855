"""Formulas, labels and numbers far larger or smaller than usual, and tables so small that counts are 1."""

import re

import numpy as np
import pandas as pd
import pytest
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import Term

import reportgen
from reportgen.model.spec.crossing import CountingOperators
from reportgen.render.document import Paragraph, VerdictCards, plain
from reportgen.render.terminal import summary
from reportgen.results.measurements.scoring import Scoring
from tests.tables import binary, linear

WIDE = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 21)), columns=[*(f"x{j}" for j in range(20)), "y"])
COLUMNS = list(WIDE)[:-1]


@pytest.mark.parametrize("right", [f"({'+'.join(COLUMNS)})^5", ".^20", "*".join(COLUMNS), "(.^3):(.^3)"])
def test_a_formula_of_too_many_terms_is_refused_before_they_are_made(monkeypatch, right):
    products, multiply = iter(range(200_000)), Term.__mul__

    def counted(a, b):
        assert next(products, None) is not None
        return multiply(a, b)

    monkeypatch.setattr(Term, "__mul__", counted)
    with pytest.raises(reportgen.ReportgenError, match="more than the limit of 10,000 terms"):
        reportgen.audit(WIDE, formula=f"y ~ {right}")


@pytest.mark.parametrize("right", ["(c+a+b+d)^3", "(a+b:c+d)**2 - a:d", "(a+b)*(c+a)*d", "(a+b):(c+d)/e", "(a+b)^1"])
def test_terms_are_crossed_as_formulaic_crosses_them(right):
    ours, theirs = (DefaultFormulaParser(*own).get_terms(f"y ~ {right}").rhs for own in ([CountingOperators()], []))
    assert list(map(str, ours)) == list(map(str, theirs))


def test_a_power_beyond_the_number_of_terms_adds_nothing():
    audit = reportgen.audit(WIDE, formula="y ~ (x0 + x1 + x2)^999999999")
    assert len(audit.model.terms) == 7


@pytest.mark.parametrize("power", ["0", "1.5", "x1", "-1"])
def test_a_power_of_terms_is_a_positive_whole_number(power):
    with pytest.raises(reportgen.ReportgenError, match="can't be read"):
        reportgen.audit(WIDE, formula=f"y ~ (x0 + x1)^{power}")


def curved():
    frame = linear(200)
    return frame.assign(y=frame.y + 0.4 * (frame.a - 10) ** 2 + 0.3 * frame.a * frame.b)


def free_of_units(audit):
    shift = audit.measured(Scoring).shift
    t = audit.table("fit", "coefficients").eval("estimate / se")
    variance = audit.checks["variance"].metrics
    return [*t, variance["breusch_pagan"], variance["white"], shift.error_p, audit.measured(Scoring).segments_tried]


@pytest.mark.parametrize("errors", ["classic", "hc3"])
@pytest.mark.parametrize(("of_a", "of_y"), [(1e-95, 1e80), (1e95, 1e-95)])
def test_units_within_the_limits_change_no_test_and_no_finding(of_a, of_y, errors):
    frame = curved()
    usual, scaled = (
        reportgen.audit(table, "y", errors=errors, holdout=0.4)
        for table in (frame, frame.assign(a=frame.a * of_a, y=frame.y * of_y))
    )
    assert free_of_units(scaled) == pytest.approx(free_of_units(usual))
    assert [finding.code for finding in scaled.findings] == [finding.code for finding in usual.findings]
    assert [name for name, check in scaled.checks.items() if check.status == "failed"] == []


@pytest.mark.parametrize(("unit", "cause"), [(1e-160, "too small"), (1e-310, "too small"), (1e160, "too large")])
@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("a", {"target": "y"}),
        ("y", {"target": "y"}),
        ("b", {"target": "y", "weights": "b"}),
        ("a", {"formula": "y ~ poly(a, 2)"}),
    ],
)
def test_units_beyond_the_limits_are_refused_by_name(column, options, unit, cause):
    frame = linear(60)
    with pytest.raises(reportgen.ReportgenError, match=rf"\b{column}\b.* {cause} to compute with"):
        reportgen.audit(frame.assign(**{column: frame[column] * unit}), **options)


def test_a_label_of_many_pages_is_abridged_in_reports_and_whole_in_the_json(tmp_path):
    label = "start " + "filler " * 4300 + "finish"
    frame = binary(200).replace({"g": {"east": label, "west": f"west {label}"}, "won": {"yes": f"yes {label}"}})
    audit = reportgen.audit(frame, "won")
    audit.save(tmp_path / "report.md", tmp_path / "report.json")
    for text in ((tmp_path / "report.md").read_text(encoding="utf-8"), summary(audit, [])):
        assert re.search(r"start [filer\s]+…[filer\s]+finish", text)
        assert "filler " * 30 not in " ".join(text.split())
    assert label in (tmp_path / "report.json").read_text(encoding="utf-8")


def prose(audit):
    blocks = audit.document().blocks
    texts = [block.text for block in blocks if isinstance(block, Paragraph)]
    texts += [card.reason for block in blocks if isinstance(block, VerdictCards) for card in block.cards]
    return " ".join([*map(plain, texts), summary(audit, [])]).replace("\u00a0", " ")


def small_audits(lang):
    frame, outcomes = linear(40), binary(40)
    flat_end = frame.assign(t=range(40), y=frame.y.where(frame.index < 30, 30))
    yield reportgen.audit(frame.assign(t=2000 + frame.index // 20), "y", time="t", lang=lang)
    yield reportgen.audit(flat_end, "y", time="t", holdout=0.1, lang=lang)
    yield reportgen.audit(frame, "y", test=frame.head(2).assign(y=30), lang=lang)
    yield reportgen.audit(frame.head(3), formula="y ~ a", lang=lang)
    yield reportgen.audit(outcomes, "won", test=outcomes.drop_duplicates("won"), lang=lang)
    yield reportgen.audit(outcomes, "won", test=outcomes[outcomes.won == "no"], lang=lang)


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_no_sentence_has_a_plural_for_one_or_a_dash_for_a_number(lang):
    text = " ".join(map(prose, small_audits(lang)))
    assert re.findall(r".{0,30}(?:(?<![\d.,])1 (?:folds|rows|events|degrees)|[ (~]–).{0,20}", text) == []
    assert {"en": "only one fold", "ko": "폴드는 하나뿐"}[lang] in text
