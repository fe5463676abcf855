import ast
import os
import re
import runpy
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import reportgen
from reportgen.model.families import FAMILIES
from reportgen.render.script import family_template, reproduction_script
from reportgen.render.theme import BUILTIN_TEMPLATES
from reportgen.results.storage import to_json

EXAMPLES = Path(__file__).parents[2] / "examples"
STORED = Path(__file__).parents[1] / "stored"
ROWS = 90


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 9, ROWS).round(2), rng.normal(3000, 900, ROWS).round(1)
    kind = rng.choice(["low", "Mid", "top"], ROWS)
    y = (20 + 2 * a - b / 500 + 3 * (kind == "top") + rng.normal(0, 2, ROWS)).round(2)
    return pd.DataFrame({"a": a, "b": b, "kind": kind, "y": y})


@pytest.fixture
def structured(frame):
    rng = np.random.default_rng(1)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 60, ROWS), "D")
    return frame.assign(
        won=np.where(frame.y + rng.normal(0, 8, ROWS) > 25, "yes", "no"),
        shop=rng.choice([f"{letter}_{k}" for letter in "aB" for k in range(7)] + ["a1"], ROWS),
        day=days.strftime("%d/%m/%Y"),
        size=rng.choice([4.0, 6.0, 10.0], ROWS),
    )


@pytest.fixture
def counts(structured):
    rng = np.random.default_rng(4)
    years = rng.uniform(0.5, 4, ROWS).round(2)
    return structured.assign(visits=rng.poisson(years * np.exp(structured.a / 4)), years=years)


@pytest.fixture
def reproduce(tmp_path, monkeypatch, capsys):
    """Runs an audit's script, which exits if a number differs, and gives its table. In-process, to import only once."""

    def run(audit, *arguments):
        if (data := Path(audit.data.source.location or "")).is_absolute():
            monkeypatch.chdir(data.parent)  # the script knows only the file's name
        (tmp_path / "audit.json").write_text(to_json(audit), encoding="utf-8")
        (tmp_path / "reproduce.py").write_text(reproduction_script(audit), encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["reproduce.py", *map(str, arguments)])
        with pd.option_context("display.unicode.east_asian_width", False):
            table = runpy.run_path(str(tmp_path / "reproduce.py"))["table"]
        assert "agree with the report" in capsys.readouterr().out
        assert table.recomputed["rows used"] == audit.data.rows_used
        return table.recomputed

    return run


def assert_core_numbers(recomputed, audit, score_within=1e-12):
    for row in audit.checks["fit"].tables["coefficients"]:
        for label, key in (("estimate", "estimate"), ("SE", "se")):
            if row[key] is not None:
                assert recomputed[f"{label} {row['name']}"] == pytest.approx(row[key], rel=1e-5)
    for row in audit.checks["collinearity"].tables["vif"]:
        assert recomputed[f"VIF {row['name']}"] == pytest.approx(row["gvif"], rel=1e-5)
    assert recomputed["Durbin-Watson"] == pytest.approx(audit.checks["independence"].metrics["durbin_watson"], rel=1e-5)
    score = audit.checks["overfit"].metrics["cv_score"]
    assert recomputed.iloc[-1] == pytest.approx(score, rel=1e-5, abs=score_within)


def imports_reportgen(audit):
    imports = (node for node in ast.walk(ast.parse(reproduction_script(audit))) if isinstance(node, ast.Import))
    return any(alias.name == "reportgen" for node in imports for alias in node.names)


def saved(frame, folder, **options):
    frame.to_csv(folder / "data.csv", index=False, **options)
    return folder / "data.csv"


def test_a_real_bundle_reproduces_its_numbers(tmp_path):
    audit = reportgen.audit(EXAMPLES / "scores-ko.csv", target="기말고사")
    audit.save(tmp_path / "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as bundle:
        bundle.extractall(tmp_path)
    script = tmp_path / "reproduce.py"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment, check=False)
    assert (run.returncode, run.stderr) == (0, "")
    line = next(line for line in run.stdout.splitlines() if line.startswith("R-squared"))
    assert [float(text) for text in line.split()[1:]] == pytest.approx([audit.checks["fit"].metrics["r2"]] * 2)


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "log(y) ~ kind * a + sqrt(b) + I(a**2) + I((a > 3) + (b > 2500))", "errors": "hc3"},
        {"formula": "y ~ poly(a, 3) + poly(b, 2, raw=True) + kind:C(size)", "folds": 4, "seed": 7},
        {"formula": "y ~ kind + a + kind:b + 0"},
        {"formula": "y ~ a + I(2 * a) + b + size", "categorical": "size"},
        {"formula": "y ~ a + kind", "group": "shop", "errors": "cluster"},
        {"formula": "y ~ a + day", "time": "day", "group": "shop", "errors": "hac"},
        {"formula": "y ~ a + kind", "weights": "b"},
        {"formula": "y ~ a + kind", "weights": "size", "group": "shop", "errors": "cluster"},
        {"formula": "y ~ a + 0", "weights": "a", "time": "day", "errors": "hc3"},
        {"formula": "won ~ a + b + kind", "positive": "no", "errors": "hc3"},
        {"formula": "won ~ a + b", "group": "shop", "errors": "cluster"},
        {"formula": "I(y > 25) ~ a + b + 0", "time": "day", "errors": "hac", "folds": 3},
        {"target": "won", "family": "linear", "drop": ["shop", "y"]},
    ],
    ids=lambda options: options.get("formula", "linear probability"),
)
def test_models(structured, tmp_path, reproduce, options):
    audit = reportgen.audit(saved(structured, tmp_path), **options)
    assert_core_numbers(reproduce(audit), audit)


def test_newey_west_over_years_and_months(frame, tmp_path, reproduce):
    months = np.random.default_rng(2).permutation(ROWS)
    path = saved(frame.assign(year=2000 + months // 12, month=1 + months % 12), tmp_path)
    audit = reportgen.audit(path, formula="y ~ a", time="year", errors="hac")
    assert_core_numbers(reproduce(audit), audit)


@pytest.mark.parametrize("exposure", [None, "years"])
@pytest.mark.parametrize(
    "options",
    [{}, {"errors": "hc3"}, {"errors": "cluster", "group": "shop"}, {"errors": "hac", "time": "day"}],
    ids=lambda options: options.get("errors", "classic"),
)
def test_counts(counts, tmp_path, reproduce, exposure, options):
    counts.loc[:1, "years"] = np.nan
    path = saved(counts, tmp_path)
    audit = reportgen.audit(path, formula="visits ~ a + kind", family="poisson", exposure=exposure, **options)
    recomputed = reproduce(audit)
    assert_core_numbers(recomputed, audit, score_within=1e-4)
    assert recomputed.index[-1] == "cross-validated D-squared"
    assert recomputed["rows used"] == (ROWS - 2 if exposure else ROWS)


@pytest.mark.filterwarnings("ignore")
def test_counts_compare_only_what_has_an_unpenalised_fit(counts, tmp_path, reproduce):
    def compared(table):
        return list(reproduce(reportgen.audit(saved(table, tmp_path), formula=formula, exposure="years")).index)

    formula = "visits ~ a + b + kind"
    assert compared(counts.assign(kind=counts.kind.mask(counts.index == 0, "odd")))[-1] == "Durbin-Watson"
    assert compared(counts.assign(visits=counts.visits * (counts.kind != "top"))) == ["rows used", "deviance"]
    assert compared(counts[counts.visits > 0].groupby("kind").head(1)) == ["rows used"]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_its_own_part_and_nothing_shared_names_it(family):
    assert {"model", "weights", "goodness", "cross_validation"} <= family_template(family).blocks.keys()
    shared = [BUILTIN_TEMPLATES / "reproduce.py.j2", *Path(reportgen.render.script.__file__).parent.glob("*.py")]
    assert not [path.name for path in shared if re.search(rf"(?i)\b{family}\b", path.read_text(encoding="utf-8"))]


def test_templates_cannot_replace_the_script(frame, tmp_path):
    (tmp_path / "reproduce").mkdir()
    for name in ("reproduce.py.j2", "reproduce/linear.py.j2"):
        (tmp_path / name).write_text("print('replaced')")
    audit = reportgen.audit(frame, target="y")
    assert reproduction_script(audit.restyled(templates=tmp_path)) == reproduction_script(audit)


@pytest.mark.parametrize(
    "rewrite",
    [
        pytest.param(lambda text: text, id="as pandas writes it"),
        pytest.param(lambda text: text.replace("top", "None"), id="a label that pandas takes for a blank"),
        pytest.param(lambda text: text.replace("True", "TRUE").replace("False", "NA", 1), id="R's booleans"),
        pytest.param(lambda text: "\ufeff" + text.replace("a,b", '"a\n", b ', 1), id="padded names"),
        pytest.param(lambda text: re.sub(r"\n[\d.]+", "\n?", text, count=3), id="question marks"),
        pytest.param(lambda text: re.sub(r"\n[\d.]+", "\n", text, count=1).replace("\n", "\r"), id="bare returns"),
        pytest.param(lambda text: text.replace("\n", "\n,\n", 1) + "\n", id="empty rows"),
        pytest.param(lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1), id="trailing commas"),
    ],
)
def test_a_clean_csv_is_read_by_pandas_alone(frame, tmp_path, reproduce, rewrite):
    text = frame.assign(flag=frame.index % 3 == 0).to_csv(index=False, lineterminator="\n")
    (tmp_path / "data.csv").write_bytes(rewrite(text).encode())
    audit = reportgen.audit(tmp_path / "data.csv", target="y")
    assert not imports_reportgen(audit)
    assert_core_numbers(reproduce(audit), audit)


def test_row_names_without_a_heading_do_not_shift_the_columns(frame, tmp_path, reproduce):
    frame.rename(index="row{}".format).to_csv(tmp_path / "data.csv", index_label=False)
    for formula in ("y ~ a + b + kind", "b ~ a + kind"):
        audit = reportgen.audit(tmp_path / "data.csv", formula=formula)
        assert_core_numbers(reproduce(audit), audit)


def test_reportgen_reads_a_messy_csv_if_the_mess_is_in_the_model(frame, tmp_path, reproduce):
    path = saved(frame.assign(b=frame.b.map("${:,}".format)), tmp_path)
    messy, clean = (reportgen.audit(path, formula=formula) for formula in ("y ~ a + b", "y ~ a + kind"))
    assert (imports_reportgen(messy), imports_reportgen(clean)) == (True, False)
    assert_core_numbers(reproduce(messy), messy)
    assert_core_numbers(reproduce(clean), clean)


@pytest.mark.parametrize(
    "spell",
    [lambda n: f"- {n}", lambda n: str(n).translate({ord("0") + k: 0xFF10 + k for k in range(10)})],
    ids=["a space after the sign", "full-width digits"],
)
def test_numbers_that_pandas_would_take_for_text(spell, frame, tmp_path, reproduce):
    audit = reportgen.audit(
        saved(frame.assign(b=(10 * frame.b).astype(int).abs().map(spell)), tmp_path), formula="y ~ b"
    )
    assert [note.code for note in audit.data.reading] == ["respelt"]
    assert_core_numbers(reproduce(audit), audit)


def test_a_workbooks_durations(frame, tmp_path, reproduce):
    book = openpyxl.Workbook()
    for row in [("y", "taken"), *((y, timedelta(hours=30 + k)) for k, y in enumerate(frame.y))]:
        book.active.append(row)
    book.save(tmp_path / "times.xlsx")
    audit = reportgen.audit(tmp_path / "times.xlsx", formula="y ~ taken")
    assert [(note.code, note.params["columns"]) for note in audit.data.reading] == [("durations", ["taken"])]
    assert_core_numbers(reproduce(audit), audit)


def test_a_note_that_lists_only_some_of_its_columns_may_concern_any(frame, tmp_path, reproduce):
    prices = {f"price{k}": (frame.b + k).map("${}".format) for k in range(10)}
    audit = reportgen.audit(saved(frame.assign(**prices), tmp_path), formula="y ~ a + price9")
    assert_core_numbers(reproduce(audit), audit)


def test_a_query_is_run_again(frame, tmp_path, reproduce, monkeypatch):
    write_sqlite(frame, tmp_path / "data.db")
    monkeypatch.setenv("SHOP", f"sqlite:///{tmp_path / 'data.db'}")
    audit = reportgen.audit("${SHOP}", target="y", query="SELECT * FROM rows WHERE a > 2")
    assert_core_numbers(reproduce(audit), audit)


@pytest.mark.parametrize(("stored", "data"), [("linear", "houses.csv"), ("logistic", "churn.csv")])
def test_an_audit_of_schema_1(reproduce, stored, data):
    audit = reportgen.load(STORED / f"schema-1-{stored}.json")
    assert audit.model.spec is None
    assert_core_numbers(reproduce(audit, EXAMPLES / data), audit)


def test_a_target_far_from_zero_keeps_its_digits(frame, tmp_path, reproduce):
    audit = reportgen.audit(saved(frame.assign(y=frame.y + 1e12), tmp_path), target="y")
    assert_core_numbers(reproduce(audit), audit, score_within=1e-4)


def test_blank_categories_missing_codes_and_a_level_with_one_row(frame, tmp_path, reproduce):
    frame.loc[:5, "kind"] = ["", "NA", "", "LOW ", "mid", "odd"]
    frame.loc[10:12, "a"] = -200
    path = saved(frame, tmp_path)
    audit = reportgen.audit(path, target="y", na="-200", errors="hc3")
    recomputed = reproduce(audit)
    assert_core_numbers(recomputed, audit)
    assert recomputed["rows used"] == ROWS - 3
    assert audit.model.terms[-1].factors[0].levels == ["low", "Mid", "odd", "top", "(blank)"]
    assert reproduce(reportgen.audit(path, formula="y ~ b + kind"))["rows used"] == ROWS - 3


def test_semicolons_decimal_commas_titles_and_totals(frame, tmp_path, reproduce):
    swap = str.maketrans(",.", ".,")
    rows = [f"{r.kind};;" + f"{r.a};{r.b:,} €;{r.y}".translate(swap) for r in frame.itertuples()]
    total = f"{frame.a.sum():.2f};{frame.b.sum():,.1f} €;{frame.y.sum():.2f}".translate(swap)
    lines = ["Verkäufe 2024", "", "Art;; a ;b;y", *rows, f"Total;;{total}", "", "Source: our own"]
    (tmp_path / "data.csv").write_text("\n".join(lines), encoding="cp1252")
    audit = reportgen.audit(tmp_path / "data.csv", target="y", encoding="cp1252")
    assert audit.data.rows_used == ROWS
    assert_core_numbers(reproduce(audit), audit)


def test_a_ledgers_spellings_and_korean_dates(frame, tmp_path, reproduce):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(3).permutation(ROWS), "D")
    written = frame.assign(
        a=[f"{a * 10:.1f}%" if row % 9 == 0 else f"{a / 10:.3f}" for row, a in enumerate(frame.a)],
        b=["미정", *(f"{b:,.0f}원" if b > 0 else f"({-b:,.0f})" for b in (3 * frame.b - 8000)[1:])],
        day=[f"{day.year}년 {day.month}월 {day.day}일" for day in days],
    )
    audit = reportgen.audit(saved(written, tmp_path, encoding="cp949"), target="y", time="day")
    assert {note.code for note in audit.data.reading} >= {"percent-as-fraction", "units", "negatives", "not-numbers"}
    assert_core_numbers(reproduce(audit), audit)


def write_workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Nothing here"]}).to_excel(book, sheet_name="Cover", index=False)
        frame.to_excel(book, sheet_name="Rows", index=False, startrow=3, startcol=1)


def write_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as connection:
        frame.to_sql("rows", connection, index=False)


def write_spss(frame, path):
    names = {1.0: "top", 2.0: "low", 3.0: "Mid"}
    coded = frame.assign(kind=frame.kind.map({name: code for code, name in names.items()}))
    pyreadstat.write_sav(coded, str(path), variable_value_labels={"kind": names})


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("data.xlsx", write_workbook),
        ("data.db", write_sqlite),
        ("data.sav", write_spss),
        ("data.parquet", lambda frame, path: frame.set_index("b").to_parquet(path)),
        ("data.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
    ],
)
def test_formats(frame, tmp_path, reproduce, name, write):
    write(frame, tmp_path / name)
    audit = reportgen.audit(tmp_path / name, target="y")
    assert_core_numbers(reproduce(audit), audit)


@pytest.mark.parametrize("formula", ["y ~ a + region", "y ~ a + log(region)"])
def test_codes_declared_nominal(frame, tmp_path, reproduce, formula):
    coded = frame.assign(region=frame.index % 4 + 1.0)
    pyreadstat.write_sav(coded, str(tmp_path / "data.sav"), variable_measure={"region": "nominal"})
    audit = reportgen.audit(tmp_path / "data.sav", formula=formula)
    assert_core_numbers(reproduce(audit), audit)


def test_a_dataframe_is_read_from_the_file_that_its_owner_saves(frame, tmp_path, reproduce):
    frame = frame.assign(kind=pd.Categorical(frame.kind, ["top", "low", "Mid"]), flag=frame.index % 3 == 0)
    audit = reportgen.audit(frame, target="y")
    frame.to_csv(tmp_path / "data.csv")
    frame.to_parquet(tmp_path / "data.parquet")
    assert_core_numbers(reproduce(audit, tmp_path / "data.csv"), audit)
    assert_core_numbers(reproduce(audit, tmp_path / "data.parquet"), audit)
    with pytest.raises(SystemExit, match="to_csv"):
        reproduce(audit)


def test_each_segment_has_its_own_rows(frame, tmp_path, reproduce):
    path = saved(frame.replace({"kind": {"Mid": "", "top": "low"}}), tmp_path)
    segments = reportgen.audit_by(path, "kind", target="y", workers=1).segments
    assert set(segments) == {"(blank)", "low"}
    for audit in segments.values():
        assert_core_numbers(reproduce(audit), audit)


def test_more_columns_than_rows(tmp_path, reproduce):
    wide = pd.DataFrame(np.random.default_rng(2).normal(size=(12, 16))).add_prefix("x")
    audit = reportgen.audit(saved(wide, tmp_path), target="x0")
    recomputed = reproduce(audit)
    assert recomputed["estimate x1"] == pytest.approx(audit.checks["fit"].tables["coefficients"][1]["estimate"])


@pytest.mark.filterwarnings("ignore")
def test_separated_outcomes_compare_only_what_exists(frame, tmp_path, reproduce):
    audit = reportgen.audit(saved(frame.assign(y=frame.a > 5), tmp_path), target="y")
    assert list(reproduce(audit).index) == ["rows used"]
    quasi = frame.assign(y=(frame.b > frame.b.median()) ^ (frame.index % 3 == 0) | (frame.kind == "top"))
    assert list(reproduce(reportgen.audit(saved(quasi, tmp_path), target="y")).index) == ["rows used", "deviance"]


def test_the_users_text_stays_text(frame, tmp_path, reproduce):
    names = {"a": "'''\"\"\"); raise SystemExit(1) #", "b": "Intercept", "kind": "{{ 7 * 7 }} \\", "y": "{y}`%s"}
    hostile = frame.replace({"kind": {"top": "']) or exit() #"}}).rename(columns=names)
    audit = reportgen.audit(saved(hostile, tmp_path), target=names["y"])
    assert_core_numbers(reproduce(audit), audit)
    constants = {n.value for n in ast.walk(ast.parse(reproduction_script(audit))) if isinstance(n, ast.Constant)}
    assert constants >= set(names.values())

    for expression in ("print('not arithmetic')", "np.load(data['a'])"):
        target = replace(audit.model.target, expression=expression)
        with pytest.raises(reportgen.ReportgenError, match="not arithmetic on columns"):
            reproduction_script(replace(audit, model=replace(audit.model, target=target)))


def test_stored_options_stay_text(frame):
    audit, code = reportgen.audit(frame, target="y"), "x=exit(), y"
    options = dict.fromkeys(["sheet", "query", "header_row", "na", "seed", "folds", "group", code], code)
    tree = ast.parse(reproduction_script(replace(audit, options=options)))
    assert code in {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert "exit" not in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def test_a_plain_audit_gets_a_short_script_that_notices_other_data(frame, tmp_path, reproduce):
    audit = reportgen.audit(saved(frame, tmp_path), formula="y ~ a + b")
    script = reproduction_script(audit)
    assert len(script.splitlines()) < 100
    assert not any(word in script for word in ("def ", "LEVELS", "regex", "period", "Logistic"))
    frame.loc[0, "y"] += 1
    with pytest.raises(SystemExit, match="numbers differ"):
        reproduce(audit, saved(frame, tmp_path))
    with pytest.raises(SystemExit, match="There is no file"):
        reproduce(audit, tmp_path / "gone.csv")


@pytest.mark.parametrize("options", [{"time": "step"}, {"time": "week", "group": "unit"}])
def test_changes_and_centred_columns_are_made_again(options, frame, reproduce, tmp_path):
    rows = np.random.default_rng(2).permutation(ROWS)
    frame = frame.assign(step=rows, week=rows // 6, unit=rows % 6, a=frame.a.where(frame.index != 7))
    frame.to_csv(tmp_path / "t.csv", index=False)
    audit = reportgen.audit(tmp_path / "t.csv", formula="diff(log(y)) ~ diff(a) + center(b) * kind", **options)
    assert "estimate diff(a)" in reproduce(audit)


def test_changes_follow_year_and_month_and_keep_their_blanks(frame, tmp_path, reproduce):
    frame = frame.assign(year=2000 + np.arange(ROWS) // 12, month=np.arange(ROWS) % 12 + 1)
    frame.assign(a=frame.a.mask(frame.index == 7)).sample(frac=1, random_state=0).to_csv(
        tmp_path / "t.csv", index=False
    )
    audit = reportgen.audit(tmp_path / "t.csv", formula="diff(y) ~ diff(a > 5) + diff(b)", time="year")
    assert "estimate diff(b)" in reproduce(audit)


@pytest.mark.parametrize(
    ("target", "predictions", "measure"),
    [
        ("y", "guess", "rmse"),
        ("won", "chance", "log_loss"),
        ("won", "guess", "ks"),
        ("won", "call", "auc"),
        ("won", "bit", "auc"),
    ],
)
def test_a_column_of_predictions(structured, tmp_path, reproduce, target, predictions, measure):
    frame = structured.assign(guess=14 + 2 * structured.a, chance=structured.a / 10, bit=1 * (structured.a > 5))
    frame["call"] = np.where(frame.bit, "yes", "no")
    audit = reportgen.audit(saved(frame, tmp_path), target, predictions=predictions)
    assert reproduce(audit)[measure] == pytest.approx(audit.checks["scoring"].metrics[measure])


@pytest.mark.parametrize("lowest_call", [0, 1])
def test_calls_of_a_target_coded_1_and_2(structured, tmp_path, reproduce, lowest_call):
    frame = structured.assign(won=1 + (structured.won == "yes"), call=lowest_call + (structured.a > 5))
    assert reproduce(reportgen.audit(saved(frame, tmp_path), "won", predictions="call"))["auc"] > 0.55
