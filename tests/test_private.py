"""Canaries are planted in a table, and every output of --private is searched for them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

import reportgen
from reportgen.errors import ReportgenError
from reportgen.render.wording import catalogue
from tests.render.test_catalogues import variables
from tests.tables import binary, counts, linear, prose
from tests.written import EVERY_FORMAT, found_in

ROWS = 400
# The outlier's salary, the greatest and least age, the last day, and all planted text.
NUMBERS = ["987654", "987,654", "91.37", "11.73", "2022-04-07"]
CANARIES = [*NUMBERS, "canary"]


def staff(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"who": [f"canary-{k}" for k in range(ROWS)], "age": rng.uniform(22, 65, ROWS).round(1)})
    frame["day"] = pd.date_range("2021-03-04", periods=ROWS).astype(str)
    frame["team"], frame["site"] = rng.choice(["north", "south"], ROWS), np.resize(["inland", "coast"], ROWS)
    frame.loc[10:21, "team"] = np.resize(["canary-a", "canary-b", "canary-c"], 12)
    frame.loc[30:59, "site"] = np.resize([f"canary-{k}" for k in range(5)], 30)
    frame.loc[[70, 71], "age"] = 91.37, 11.73
    frame["salary"] = (30_000 + 20 * (frame.age - 30) ** 2 + rng.normal(0, 3000, ROWS)).round()
    frame["guess"] = 30_000 + 20 * (frame.age - 30) ** 2 + 9000 * (frame.age > 58)
    frame.loc[90, "salary"] = 987_654
    frame["hours"] = rng.uniform(20, 50, ROWS).round().astype(object)
    frame.loc[100, "hours"] = "canary?"
    return frame


def layers(stored):
    panels = (p for check in stored["checks"].values() for chart in check["charts"].values() for p in chart["panels"])
    return [(panel["name"], layer) for panel in panels for layer in panel["layers"]]


@pytest.fixture
def table(run):
    Path("out").mkdir()
    with closing(sqlite3.connect("t.db")) as connection:
        staff().to_sql("staff", connection, index=False)
    return ["t.db", "--query", "SELECT * FROM staff WHERE who != 'canary-query'", "--target", "salary", "--id", "who"]


def test_an_ordinary_audit_shows_the_canaries(run, table):
    run("audit --drop guess --time day -o out/r.json -o out/r.md", *table)
    assert set(CANARIES) <= {each for held in found_in("out", CANARIES).values() for each in held}


def test_no_format_holds_a_canary_or_a_dot(run, table):
    result = run("audit --private --drop guess --time day", *table, *(f"--output={path}" for path in EVERY_FORMAT))
    assert result.exit_code == 0, result.stderr
    assert found_in("out", [*CANARIES, "SELECT", "reproduce.py"]) == {}
    assert [each for each in CANARIES if each in result.stdout.replace("canary-query", "")] == []
    stored = json.loads(Path("out/r.json").read_bytes())
    assert {name for name, layer in layers(stored) if layer["kind"] == "points"} <= {
        "models",
        "tree",
        "forward",
        "polynomial",
        "folds",
    }
    assert min(count for _, layer in layers(stored) for count in layer.get("counts", [])) >= 5
    assert {"outlier", "influential-rows"} & {finding["code"] for finding in stored["findings"]}
    assert run("render out/r.json -o again.json -o again.md").exit_code == 0
    assert json.loads(Path("again.json").read_bytes()) == stored
    assert Path("again.md").read_text("utf-8").replace("again-", "r-") == Path("out/r.md").read_text("utf-8")


@pytest.mark.parametrize(
    "options", ["--by site --workers 1 --drop guess", "--predictions guess --lang ko --group site"]
)
def test_no_segment_or_score_holds_a_canary(run, table, options):
    result = run(f"audit --private {options} -o out/r.json -o out/r.md", *table)
    assert result.exit_code == 0, result.stderr
    assert found_in("out", CANARIES) == {}
    assert Path("out/r-pooled.json").exists() == ("--by" in options)


def test_an_estimators_report_holds_no_canary():
    old, new = (staff(seed).set_index("who")[["age", "team", "salary"]] for seed in (0, 1))
    new.iloc[0, 1] = "canary-new"
    model = RandomForestRegressor(5, random_state=0)
    audit = reportgen.audit(old, "salary", model=model, test=new, private=True)
    assert audit.checks["scoring"].metrics["rows_unseen"] == 1
    assert [each for each in CANARIES if each in prose(audit) + audit.to_bytes("json").decode()] == []


def test_a_jobs_reports_hold_no_canary(run):
    job = '[jobs.pay]\ndata = "t.csv"\ntarget = "salary"\ndrop = ["guess"]\nprivate = true\nformats = ["md"]\n'
    Path("jobs.toml").write_text(job)
    for night in range(3):
        frame = staff(night)
        frame.loc[200 : 199 + 100 * night, "team"] = [f"canary-new-{k % 30}" for k in range(100 * night)]
        frame.to_csv("t.csv", index=False)
        assert run("run jobs.toml --workers 1").exit_code == 0
    assert "changed-columns" in max(Path().rglob("audit.json")).read_text("utf-8")
    assert [name for name in found_in(".", CANARIES) if name.endswith((".md", "audit.json", "run.json"))] == []


def test_rare_levels_are_pooled_before_the_fit_and_in_the_test_table():
    old, new = linear(), linear(seed=1)
    old.loc[:2, "g"], new.loc[:4, "g"], old["flag"], new["flag"] = "isle", "moor", "no", "no"
    old.loc[:3, "flag"] = "yes"
    smallest = old.g[3:].value_counts().idxmin()
    audit = reportgen.audit(old, "y", test=new, private=True)
    by_hand = old.drop(columns="flag").replace({"g": {"isle": "z", smallest: "z"}})
    expected = reportgen.audit(by_hand, "y").table("fit", "coefficients")
    assert audit.table("fit", "coefficients").estimate.tolist() == pytest.approx(expected.estimate.tolist())
    assert audit.checks["scoring"].metrics["rows"] == len(new)
    assert [column.reason.code for column in audit.data.columns if column.reason] == ["pooled"]


@pytest.mark.parametrize("rows", [12, 25, 240])
def test_a_quantile_has_ten_rows_at_or_beyond_it_or_is_the_median(rows):
    frame = linear(rows)[["a", "y"]]
    low, *_, high = reportgen.audit(frame, "y", private=True).data.columns[0].quantiles
    assert min((frame.a <= low).sum(), (frame.a >= high).sum()) >= min(10, rows // 2)


def test_what_cannot_be_pooled_is_refused():
    with pytest.raises(ReportgenError, match="at least 10 complete rows"):
        reportgen.audit(linear(9)[["a", "y"]], "y", private=True)
    with pytest.raises(ReportgenError, match="each outcome of won"):
        reportgen.audit(binary().assign(won=["yes"] * 9 + ["no"] * 391), "won", private=True)


def test_each_private_sentence_replaces_another():
    keys = catalogue("en").sentences.keys()
    assert {key.removeprefix("private.") for key in keys if key.startswith("private.")} - keys == set()


def test_each_note_that_names_rows_or_quotes_them_has_a_wording_that_does_not():
    sentences = catalogue("en").sentences
    for code in (key.removeprefix("reading.") for key in sentences if key.startswith("reading.")):
        keys = (f"private.data.unquoted.{code}", f"data.unquoted.{code}", f"private.reading.{code}", f"reading.{code}")
        used = variables(next(sentences[key] for key in keys if key in sentences))
        assert code == "segment" or not used & {"rows", "text"}, code  # a segment's `rows` is a count


@pytest.mark.parametrize(
    ("frame", "options"), [(binary(), {"target": "won"}), (counts(rate=0.3), {"target": "n", "exposure": "t"})]
)
def test_every_family_has_a_private_report(frame, options):
    audit = reportgen.audit(frame, private=True, **options)
    assert "This report is private" in audit.to_bytes("html").decode()
    dotted = [layer for _, layer in layers(json.loads(audit.to_bytes("json"))) if layer["kind"] == "points"]
    assert max(len(layer["x"]) for layer in dotted) < len(frame) / 4
