"""Whatever the code can say is worded, from fields that exist, and no sentence decides anything.

test_catalogues.py holds the Korean catalogue to the English one's keys and variables.
"""

import ast
from dataclasses import fields
from typing import get_args

import pytest
from jinja2 import nodes

import reportgen
from reportgen.checks.battery import BATTERY
from reportgen.choices import FamilyName
from reportgen.model.families import FAMILIES
from reportgen.render.compose.checks import _ELSEWHERE
from reportgen.render.wording import catalogue
from reportgen.results import FINDINGS
from reportgen.results.data import Role
from reportgen.results.measurements import MEASUREMENTS
from reportgen.results.measurements.advice import RefitOutcome, Remedy, RemedyKind
from reportgen.results.measurements.fit import EffectScale
from reportgen.results.measurements.runs import ColumnChangeKind, DriftKind, FindingChangeKind
from reportgen.thresholds import Thresholds
from tests.render.test_catalogues import variables
from tests.source import PACKAGE, first_arguments, literals, remarks_of
from tests.tables import linear

SENTENCES = catalogue("en").sentences
STATISTICS = [path for folder in ("checks", "advice") for path in (PACKAGE / folder).rglob("*.py")]


def under(prefix):
    return {key.removeprefix(prefix): source for key, source in SENTENCES.items() if key.startswith(prefix)}


def attributes(owner, sources):
    names = (name.split(".") for source in sources for name in variables(source))
    return {parts[1] for parts in names if parts[0] == owner and len(parts) > 1}


def lacking(record, names):
    return {name for name in names if name not in record.__dataclass_fields__ and not hasattr(record, name)}


def unworded(keys):
    return sorted(set(keys) - SENTENCES.keys())


@pytest.mark.parametrize("check", [*(check.name for check in BATTERY), "sensitivity", "remedies"])
def test_a_checks_remarks_are_those_that_are_worded(check):
    assert remarks_of(check) == under(f"checks.{check}.remarks.").keys()


@pytest.mark.parametrize("check", [check.name for check in BATTERY if check.name not in _ELSEWHERE])
def test_a_check_with_a_section_has_its_headings_and_its_tables_columns(check):
    assert unworded(f"checks.{check}.{part}" for part in ("title", "question", "summary")) == []
    for name, row in MEASUREMENTS[check].table_types().items():
        columns = under(f"tables.{check}.{name}.columns.")
        assert bool(columns) == (name not in MEASUREMENTS[check].unprinted)
        assert lacking(row, columns) == set()


@pytest.mark.parametrize("check", MEASUREMENTS)
def test_sentences_read_only_what_their_check_measured(check):
    sources = [*under(f"checks.{check}.").values(), *under(f"tables.{check}.").values()]
    assert lacking(MEASUREMENTS[check], attributes("m", sources)) == set()


@pytest.mark.parametrize("code", FINDINGS)
def test_every_variant_of_a_finding_is_worded_from_its_facts(code):
    kind, worded = FINDINGS[code], under(f"findings.{code}.")
    for variant in kind.variants:
        parts = ("topic", "title", "found", "means", "advice", *(["refit"] if kind.tested_by else []))
        assert [part for part in parts if not {part, f"{variant}.{part}"} & worded.keys()] == []
    assert {key.partition(".")[0] for key in worded if "." in key} <= set(kind.variants)
    assert lacking(kind.facts, attributes("f", worded.values())) == set()
    assert under(f"explain.{code}.").keys() == {"gist", "why", "rule", "action"}


def test_the_reasons_are_those_that_are_worded():
    nodes_ = [node for path in STATISTICS for node in first_arguments(path, "Note", "NotApplicable")]
    passed_on = [node for node in nodes_ if isinstance(node, ast.Name)]  # by `remark`, `NotApplicable` and `guarded`
    assert {node.id for node in passed_on} == {"code"}
    reasons = {code for node in nodes_ if node not in passed_on for code in literals(node)}
    assert reasons | {"failed", "refit-not-converged"} == under("reasons.").keys()


def test_every_panel_has_a_caption():
    named = [node for path in STATISTICS for node in first_arguments(path, "Panel") if not isinstance(node, ast.Name)]
    panels = {name for node in named for name in literals(node)}
    by_variable = {"tree", "polynomial", "forward", "ridge", "lasso", "observed", "binned_observed"}
    assert {f"{panel}.caption" for panel in panels | by_variable} == {k for k in under("panels.") if "caption" in k}


@pytest.mark.parametrize(
    ("prefix", "codes"),
    [
        ("candidates", get_args(RemedyKind)),
        ("sensitivity.outcomes", get_args(RefitOutcome)),
        ("effects.outcome", set(get_args(EffectScale)) - {"difference"}),
        ("data.roles", set(get_args(Role)) - {"target", "predictor", "excluded"}),
        ("changes", get_args(FindingChangeKind)),
        ("changes.columns", get_args(ColumnChangeKind)),
        ("tables.changes.drift.what", get_args(DriftKind)),
    ],
)
def test_every_value_of_a_coded_field_is_worded(prefix, codes):
    assert unworded(f"{prefix}.{code}" for code in codes) == []


def test_remedies_and_thresholds_are_read_by_names_that_exist():
    assert lacking(Remedy, attributes("c", SENTENCES.values())) == set()
    assert lacking(Thresholds, attributes("limits", SENTENCES.values())) == set()


def test_every_family_has_every_word_that_a_sentence_takes():
    assert set(FAMILIES) == set(get_args(FamilyName))
    taken = attributes("family", SENTENCES.values()) | {"measure"}
    assert {name: under(f"families.{name}.").keys() ^ taken for name in FAMILIES} == {n: set() for n in FAMILIES}


def decisions(source):
    """Arithmetic beyond counting what is left of a list, and comparisons with a fraction, a level or a threshold."""
    tree = catalogue("en").environment.parse(source)
    found = [*tree.find_all((nodes.Mul, nodes.Div, nodes.Pow, nodes.Add, nodes.Neg))]
    found += [node for node in tree.find_all(nodes.Sub) if not isinstance(node.right, nodes.Const)]
    found += [node for node in tree.find_all(nodes.Filter) if node.name in ("abs", "min", "max", "round")]
    for comparison in tree.find_all(nodes.Compare):
        found += [node for node in comparison.find_all(nodes.Const) if isinstance(node.value, float)]
        found += [node for node in comparison.find_all(nodes.Name) if node.name in ("alpha", "limits", "family_name")]
    return found


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_no_sentence_decides_or_computes(lang):
    assert [key for key, source in catalogue(lang).sentences.items() if decisions(source)] == []
    assert all(map(decisions, ["{{ 'a' if m.p < alpha }}", "{{ 'a' if m.r2 < 0.2 }}", "{{ 1 - m.share }}"]))


@pytest.mark.parametrize(
    ("lang", "quotes"),
    [("en", ["near 7", "p < 0.05,", "or 0.02 after"]), ("ko", ["보통 7 안팎", "p < 0.05(", "p < 0.02)"])],
)
def test_a_report_quotes_the_thresholds_in_force(lang, quotes):
    audit = reportgen.audit(linear(), "y", lang=lang, thresholds={"vif": 7, "evidence": 0.05, "search_evidence": 0.02})
    text = str(audit.document()).replace("\\xa0", " ")
    assert [quote for quote in quotes if quote not in text] == []


def test_a_weak_score_is_called_so_by_its_threshold():
    assert "its predictions are weak" in str(reportgen.audit(linear(), "y", thresholds={"weak_r2": 0.95}).document())
    assert "its predictions are weak" not in str(reportgen.audit(linear(), "y").document())


def test_every_threshold_is_used():
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    assert [limit.name for limit in fields(Thresholds) if f".{limit.name}" not in source] == []
