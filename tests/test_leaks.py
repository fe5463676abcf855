"""What no output holds, even without --private."""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.data.database_url import DatabaseUrl
from reportgen.results import CheckResult, Note
from reportgen.results.locations import shareable
from tests.tables import finding, linear, prose
from tests.written import EVERY_FORMAT, found_in


def curved(seed=0):
    frame = linear(seed=seed)
    return frame.assign(y=frame.y + 2 * frame.c**2)


def test_no_output_names_a_folder_but_the_terminal_does(run, tmp_path, monkeypatch):
    hidden, work = tmp_path / "layoffs", tmp_path / "work"
    for folder in (hidden / "look", work / "out"):
        folder.mkdir(parents=True)
    curved().to_csv(hidden / "t.csv", index=False)
    curved(1).to_csv(hidden / "new.csv", index=False)
    monkeypatch.chdir(work)
    paths = [hidden / "t.csv", "--test", "../layoffs/new.csv", "--templates", hidden / "look"]
    result = run("audit --target y", *paths, *(f"--output={path}" for path in EVERY_FORMAT))
    assert result.exit_code == 0
    assert found_in("out", ["layoffs", tmp_path.name]) == {}
    assert json.loads(Path("out/r.json").read_bytes())["next_step"]["settings"]["test"] == "new.csv"
    assert str(hidden / "t.csv") in result.stdout
    assert "../layoffs/new.csv" in result.stdout


def test_a_file_in_the_working_folder_is_named_from_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert shareable(str(tmp_path / "data" / "t.csv")) == "data/t.csv"
    monkeypatch.chdir(tmp_path.anchor)
    assert shareable(str(tmp_path / "data" / "t.csv")) == "t.csv"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("data/t.csv", "data/t.csv"),
        ("data/../../hr/t.csv", "t.csv"),
        ("~/hr/t.csv", "t.csv"),
        (r"C:\Users\hr\t.csv", "t.csv"),
        (r"\\server\hr\t.csv", "t.csv"),
        ("sqlite:////srv/hr/shop.db", "sqlite:///shop.db"),
        ("sqlite:///shop.db", "sqlite:///shop.db"),
        ("${SHOP}", "${SHOP}"),
        ("postgresql://reader:***@db.example:5432/shop?sslcert=/srv/c", "postgresql://***/shop"),
        ("postgresql:///shop?host=db.example&user=reader@example", "postgresql://***/shop"),
        ("oracle://reader@db.example:1521/?service_name=x", "oracle://***/"),
        ("mssql+pyodbc:///?odbc_connect=SERVER%3Ddb.example", "mssql+pyodbc://***/"),
    ],
)
def test_a_location_is_shown_without_the_machine(tmp_path, monkeypatch, typed, shown):
    monkeypatch.chdir(tmp_path)
    assert shareable(typed) == shareable(shown) == shown


def test_no_output_names_a_databases_user_or_host(run):
    url = DatabaseUrl.parse("postgresql://payroll:a/b?c@db.example")
    audit = reportgen.audit(curved(), "y")
    source = replace(audit.data.source, name=url.database, format="sql", location=url.shown)
    Path("out").mkdir()
    replace(audit, data=replace(audit.data, source=source)).save("out/r.md", "out/r.zip")
    assert url.database == "database"
    assert found_in("out", ["payroll", "db.example"]) == {}


def test_a_crash_is_told_without_its_folders():
    audit = reportgen.audit(linear(), "y")
    crash = CheckResult("failed", reason=Note("failed", {"error": "ImportError: no 1/2 in (/srv/my env/lib/x.py)"}))
    stored = json.loads(replace(audit, checks=audit.checks | {"variance": crash}).to_bytes("json"))
    assert stored["checks"]["variance"]["reason"]["params"]["error"] == "ImportError: no 1/2 in (x.py)"


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_no_output_quotes_an_unused_column_or_a_stray_note(run, lang):
    frame = linear().astype({"a": object, "b": object})
    frame["pay"] = [f"${71_234 + 1000 * k:,}" for k in range(len(frame))]
    frame["bonus"] = ["canary1", *map(str, range(len(frame) - 1))]
    frame["born"] = ["canary2", *(f"0{1 + k % 9}/0{1 + k % 7}/1987" for k in range(len(frame) - 1))]
    frame["town"] = np.resize(["Canary3", "canary3", "canary4", "Canary3"], len(frame))
    frame.loc[5, "a"], frame.loc[6, "a"], frame.loc[7, "b"] = "ring 555-0100-22", "ask canary5 about this one", "<LOD"
    Path("t.csv").write_text(f"Made by canary6\n\n{frame.to_csv(index=False)}\nNote: canary7\n", encoding="utf-8")
    Path("out").mkdir()
    audit = reportgen.audit("t.csv", formula="y ~ a + b", lang=lang)
    audit.save("out/r.json", "out/r.md")
    assert found_in("out", ["anary", "71,234", "/1987", "555-0100"]) == {}
    assert finding(audit, "suspect-values").params.values == ["<LOD"]
    assert all(name in prose(audit) for name in ("<LOD", "bonus"))


def test_a_segment_of_an_unused_column_is_named_by_a_row():
    old, new = (linear(600, seed).assign(clinic=np.resize([f"canary{k}" for k in range(6)], 600)) for seed in (0, 1))
    new.loc[new.clinic == "canary2", "y"] += 5
    audit = reportgen.audit(old, formula="y ~ a + b + g", test=new)
    assert finding(audit, "weak-segment").params.like_row == 2
    assert "clinic is as in row 2" in prose(audit)
    assert b"canary" not in audit.to_bytes("json")


def staff(rows=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(22, 65, rows), "tenure": rng.uniform(0, 30, rows).round(1)})
    return frame.assign(salary=(30_000 + 600 * frame.age + 900 * frame.tenure + rng.normal(0, 6000, rows)).round())


def rows_rebuilt(frame, stored):
    """Joins the two partial-residual panels on the residual. A row counts if the nearest match gives it within 1%."""
    slope = {row["name"]: row["estimate"] for row in stored["checks"]["fit"]["tables"]["coefficients"]}
    means, seen = {column["name"]: column["mean"] for column in stored["data"]["columns"]}, defaultdict(list)
    for panel in stored["checks"]["linearity"]["charts"]["partial"]["panels"]:
        name, dots = panel["params"]["column"], panel["layers"][0]
        x = np.array(dots["x"])
        seen[name] = x, np.array(dots["y"]) - slope[name] * (x - means[name])
    (age, key), (tenure, other_key) = seen["age"], seen["tenure"]
    age, tenure, key = age[key.argsort()], tenure[other_key.argsort()], np.sort(key)
    rebuilt = np.column_stack([age, tenure, slope["Intercept"] + slope["age"] * age + slope["tenure"] * tenure + key])
    reach = 0.01 * np.ptp(frame.to_numpy(), axis=0)
    return sum((np.abs(rebuilt - row) <= reach).all(axis=1).any() for row in frame.to_numpy())


def test_points_are_too_coarse_to_join_most_rows():
    frame = staff()
    assert 0 < rows_rebuilt(frame, json.loads(reportgen.audit(frame, "salary").to_bytes("json"))) < len(frame) / 2
