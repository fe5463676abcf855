import os
import sqlite3
from contextlib import closing

import pytest

from reportgen.jobs.pool import Pool, Task
from tests.jobs.nights import SALES, reportgen, sales
from tests.jobs.pages import pdf_pages

ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n"


def store_in_database(shop):
    with closing(sqlite3.connect(shop.folder / "shop.db")) as connection:
        sales(1).to_sql("sales", connection, index=False)


def test_a_later_night_says_what_changed_on_page_one_and_render_repeats_it(shop):
    shop.night()
    assert "changes" not in shop.audit()["checks"]
    shop.configure(SALES + "formats = ['pdf']")
    ran = shop.night(price=13, slope=2)
    newest = shop.runs()[-1]
    assert ran.exit_code == 0
    assert "drift" in ran.stdout
    assert (shop.output / "sales" / "latest.pdf").read_bytes() == (newest / "report.pdf").read_bytes()
    first_page = pdf_pages(newest / "report.pdf")[0]
    assert "What changed" in first_page
    assert "price changed sign" in first_page
    reportgen("render", newest / "audit.json", "-o", shop.folder / "again.md")
    assert "changed sign" in (shop.folder / "again.md").read_text(encoding="utf-8")


def test_a_failing_job_stops_no_other_and_shows_as_failed(shop):
    shop.configure(SALES + "[jobs.other]\ndata = 'other.csv'")
    sales(9).to_csv(shop.folder / "other.csv", index=False)
    assert shop.night().exit_code == 0
    assert "Failed" not in shop.index()
    (shop.folder / "other.csv").write_text("<script>,b\n1,2\n")
    ran = shop.night()
    assert ran.exit_code == 2
    assert (len(shop.runs("sales")), len(shop.runs("other"))) == (2, 1)
    assert "other: There is no column 'revenue'" in ran.stderr
    assert "Failed" in shop.index()
    assert "&lt;script&gt;" in shop.index()
    assert shop.index().count("<script>") == 1  # its own


@pytest.mark.parametrize(
    ("options", "code"), [("", 0), ("fail_on = 'warning'", 1), ("fail_on = 'warning'\nmute = 'stale-data'", 0)]
)
def test_findings_fail_a_run_only_when_asked(shop, options, code):
    shop.configure(SALES + options)
    assert shop.night().exit_code == 0
    assert shop.run().exit_code == code
    assert "stale-data" in [finding["code"] for finding in shop.audit()["findings"]]


def test_quiet_speaks_only_of_news(shop):
    assert shop.night("--quiet").output == ""
    assert "stale-data" in shop.run("--quiet").stdout
    assert shop.run("--quiet").output == ""


def test_only_the_jobs_named_run_and_the_index_lists_them_all(shop):
    shop.configure(SALES + "[jobs.other]\ndata = 'sales.csv'")
    shop.night("other")
    assert not (shop.output / "sales").exists()
    assert "Not run yet" in shop.index()
    assert f'href="other/{shop.runs("other")[0].name}/audit.json"' in shop.index()


def test_a_glob_reads_its_newest_match(shop):
    shop.configure(SALES.replace("sales.csv", "*.csv"))
    assert "No file matches" in shop.run().stderr
    for age, name in enumerate(["~$lock.csv", "b.csv", "c.csv", "a.csv"]):
        sales(age).to_csv(shop.folder / name, index=False)
        os.utime(shop.folder / name, (1e9 - age, 1e9 - age))
    shop.run()
    assert shop.audit()["data"]["source"]["name"] == "b.csv"


def test_a_database_is_found_from_the_job_file_and_its_variable_is_never_stored(shop, monkeypatch):
    store_in_database(shop)
    shop.configure(SALES.replace("sales.csv", "${SHOP_DB}") + "query = 'SELECT * FROM sales'")
    assert "SHOP_DB" in shop.run().stderr
    monkeypatch.setenv("SHOP_DB", "sqlite:///shop.db?key=hunter2")
    assert shop.run().exit_code == 0
    assert shop.audit()["data"]["rows_used"] == 300
    assert not [path for path in shop.output.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.skipif("REPORTGEN_TEST_POSTGRES" not in os.environ, reason="needs a PostgreSQL server")
def test_a_job_queries_postgresql(shop):
    query = "SELECT sin(n) AS price, 2 * sin(n) + cos(n * n) AS revenue FROM generate_series(1, 80) AS n"
    shop.configure(SALES.replace("sales.csv", "${REPORTGEN_TEST_POSTGRES}") + f"query = '{query}'")
    assert [shop.run().exit_code for _ in range(2)] == [0, 0]
    assert shop.audit()["data"]["rows_used"] == 80
    assert "stale-data" in [finding["code"] for finding in shop.audit()["findings"]]


def test_a_job_is_stopped_at_its_time_limit_and_the_next_one_runs(shop):
    store_in_database(shop)
    shop.configure(f"[jobs.endless]\ndata = 'shop.db'\nquery = '{ENDLESS}'\ntime_limit = 0.2" + SALES)
    ran = shop.night()
    assert ran.exit_code == 3
    assert "endless: It was stopped at its time limit of 0.2 s." in ran.stderr
    assert (len(shop.runs("endless")), len(shop.runs("sales"))) == (0, 1)


def test_a_jobs_errors_are_in_its_own_language(shop):
    shop.configure(SALES + "[jobs.korean]\ndata = 'none-*.csv'\nlang = 'ko'\n[jobs.english]\ndata = 'none-*.csv'")
    ran = shop.night()
    assert "korean: none-*.csv 패턴과 일치하는 파일이 없습니다." in ran.stderr
    assert "english: No file matches none-*.csv." in ran.stderr
    assert "일치하는 파일이 없습니다" in shop.index()


def test_a_crashed_worker_loses_only_its_own_task_and_a_sound_one_is_used_again():
    results = dict(Pool(1).run([Task(lambda: os._exit(9)), Task(os.getpid), Task(lambda: 1 / 0), Task(os.getpid)]))
    assert "killed or crashed" in str(results[0])
    assert "ZeroDivisionError" in str(results[2])
    assert results[1] == results[3] != os.getpid()


def test_a_scheduler_that_cannot_be_used_fails_every_job(shop):
    assert shop.night("--scheduler", "nonsense://127.0.0.1").exit_code == 3
    assert "Dask scheduler" in shop.index()


def test_a_job_judges_a_column_of_predictions(shop):
    shop.configure(SALES + "predictions = 'forecast'\nfail_on = 'critical'")
    for night, slope in enumerate((-2, 2)):
        frame = sales(night, slope=slope)
        frame["forecast"] = 100 - 2 * frame.price + 0.5 * frame.visits + 3 * (frame.region == "north")
        frame.to_csv(shop.folder / "sales.csv", index=False)
        assert reportgen("run", shop.folder / "jobs.toml").exit_code == night
    assert shop.audit()["checks"]["changes"]["metrics"]["score_moved"]
    assert "Predictions: unreliable" in shop.index()
    assert "Coefficients" not in shop.index()
