import unicodedata

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen import ReportgenError
from tests.tables import linear, study_of


def names(formula, frame=None, **options):
    return study_of(linear(60) if frame is None else frame, formula=formula, **options).spec.names


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("y ~ .", "Intercept a b c g[north] g[west]"),
        ("y ~ . - a - g", "Intercept b c"),
        ("y ~ a:b + c", "Intercept c a:b"),
        ("y ~ a*g", "Intercept a g[north] g[west] a:g[north] a:g[west]"),
        ("y ~ g + a:g", "Intercept g[north] g[west] a:g[east] a:g[north] a:g[west]"),
        ("y ~ g + 0", "g[east] g[north] g[west]"),
        ("y ~ a - 1", "a"),
        ("y ~ (a + b + c)^2", "Intercept a b c a:b a:c b:c"),
        ("y ~ a + a^2 + a**3", "Intercept a I(a**2) I(a**3)"),
        ("y ~ I(a^2) + np.log(b) + sqrt(b)", "Intercept I(a**2) log(b) sqrt(b)"),
        ("log(y) ~ poly(a, 2)", "Intercept poly(a,2)[1] poly(a,2)[2]"),
        ("y ~ Q('a') + I(b > 5)", "Intercept a I(b>5)"),
    ],
)
def test_terms_are_expanded_and_named_as_in_r(formula, expected):
    assert [name.replace(" ", "") for name in names(formula)] == expected.split()


@pytest.mark.parametrize(
    "name", ["C", "I", "1", "class", "m²", "log", "v0", "a b", "x:y", "np.log", "$ (k)", "키", "."]
)
def test_any_column_name_means_that_column(name):
    frame = linear(60)
    expected = study_of(frame, formula="y ~ a + b").fit.estimates
    renamed = frame.rename(columns={"a": unicodedata.normalize("NFD", name)})
    np.testing.assert_allclose(study_of(renamed, formula=f"y ~ `{name}` + b").fit.estimates, expected)


def test_a_column_called_intercept_keeps_its_own_coefficient():
    assert names("y ~ Intercept", linear(60).rename(columns={"a": "Intercept"})) == ["Intercept", "`Intercept`"]


def test_a_printed_formula_reads_back_as_the_same_model():
    frame = linear(60).rename(columns={"a": "odd `name`\\", "b": "2020"})
    first = study_of(frame, formula=r"y ~ I(`odd \`name\`\\`**2) * g + log(`2020`) + 0").spec
    assert study_of(frame, formula=first.formula.spelling).spec.names == first.names


@pytest.mark.parametrize(
    "term",
    [
        "I(__import__('os').mkdir('ran'))", "{open('ran', 'w')}", "I(a.__class__)", "I([a][0])", "I((lambda: a)())",
        "np.save('ran', a)", "exec('1')", "I(a if a else b)", "C(g, open('ran', 'w'))", "log(a, base=2)",
    ],
)  # fmt: skip
def test_formulas_run_no_python(term, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ReportgenError):
        names(f"y ~ {term}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ aa", "Did you mean 'a'"),
        ("y ~ lgo(a)", "Did you mean 'log'"),
        ("y a", "one ~"),
        ("y ~ a +", "can't be read"),
        ("y ~ y + a", "also among the predictors"),
        ("y ~ log(c)", r"log\(c\) has no finite value in \d+ of the rows, first in row \d+"),
        ("y ~ log(g)", "holds labels"),
        ("y ~ log(a)^2", r"wrap it in I\(\)"),
        ("y ~ I(a**9**9**9)", "no finite value"),
        ("y ~ 1", "No column is left"),
        ("g ~ a", "3 labels"),
    ],
)
def test_a_faulty_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(ReportgenError, match=message):
        reportgen.audit(linear(60), formula=formula)


def test_a_name_with_spaces_asks_for_backticks():
    with pytest.raises(ReportgenError, match="backticks around 'floor area'"):
        names("y ~ floor area", linear(60).rename(columns={"a": "floor area"}))


def test_powers_of_large_integers_do_not_overflow():
    x = np.arange(1, 31) * 1_000_000_000
    frame = pd.DataFrame({"x": x, "y": 2 + 3 * (x / 1e9) ** 3})
    np.testing.assert_allclose(study_of(frame, formula="y ~ I(x**3)").fit.estimates, [2, 3e-27], rtol=1e-9)


def test_poly_is_orthonormal_and_carries_over_to_other_rows():
    design = study_of(linear(60), formula="y ~ poly(a, 3)").design
    spec, matrix = design.spec, design.matrix.take(slice(None))
    raw = (matrix * spec.scale + spec.centre)[:, 1:]
    np.testing.assert_allclose(raw.T @ raw, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(spec.encode(design.table.take(np.arange(5))), matrix[:5], atol=1e-12)


def test_a_category_with_one_level_is_refused_and_not_lost():
    with pytest.raises(ReportgenError, match="'g' has only one level"):
        names("y ~ a + g", linear(60).assign(g="east"))
