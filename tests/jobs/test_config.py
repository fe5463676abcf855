import pytest

from reportgen import ReportgenError
from reportgen.jobs.config import load_jobs
from reportgen.jobs.names import slugs
from tests.jobs.nights import SALES


def test_a_job_takes_the_defaults_and_overrides_them(shop):
    shop.configure("""
        keep = 7
        [defaults]
        target = "revenue"
        fail-on = "critical"
        thresholds = { vif = 5 }
        [jobs.plain]
        data = "a.csv"
        [jobs.own]
        data = "b.csv"
        formula = "y ~ x"
        keep = 2
        mute = "drift"
        thresholds = { drift_shift = 0.5 }
    """)
    jobs = load_jobs(shop.job_file)
    plain, own = jobs.select([])
    assert jobs.output == shop.output
    assert (plain.keep, plain.formats, plain.settings.target) == (7, ("pdf", "html"), "revenue")
    assert (own.keep, own.settings.target, own.settings.fail_on, own.settings.mute) == (2, None, "critical", ("drift",))
    assert (own.settings.thresholds.vif, own.settings.thresholds.drift_shift) == (5, 0.5)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (SALES + "tagret = 'y'", "jobs.sales.tagret: .* Did you mean 'target'"),
        (SALES + "folds = 1", "jobs.sales.folds: .*between 2 and 100"),
        (SALES + "errors = 'cluster'", "jobs.sales.errors: .*needs --group"),
        (SALES + "mute = ['drfit']", "jobs.sales.mute"),
        (SALES + "formats = ['xls']", "jobs.sales.formats: The formats are"),
        (SALES + "time_limit = 0", "jobs.sales.time_limit"),
        (SALES + "notify = 'me@example.org'", "jobs.sales.notify"),
        (SALES.replace("target", "seed = 'x'\ntarget"), "defaults.seed"),
        (SALES.replace('data = "sales.csv"', ""), "jobs.sales.data: Field required"),
        (SALES.replace('target = "revenue"', ""), "jobs.sales.target"),
        ("keep = 0" + SALES, ": keep: "),
        ("lang = 'ko'" + SALES, r"lang: .*belongs under \[defaults\]"),
        ("output = 3" + SALES, "output: "),
        (SALES + "[jobs.Sales]\ndata = 'a'", "jobs.Sales: .*differs only in case"),
        (SALES + "folds = 1\n[jobs.other]\ndata = '-'", "jobs.sales.folds.*\n.*jobs.other.data"),
        ("[jobs]\ndata = 'a'", "jobs.data: It must be a table"),
        ("", "at least one table"),
        ("keep = ", "not valid TOML"),
    ],
)
def test_a_mistake_names_its_key(shop, text, complaint):
    shop.configure(text)
    with pytest.raises(ReportgenError, match=complaint):
        load_jobs(shop.job_file)


@pytest.mark.parametrize("name", ["..", "../x", "/x", "a/b", "a\\b", "C:x", ".hidden", "", "NUL", "x.", "index.html"])
def test_a_jobs_name_cannot_lead_out_of_the_output_folder(shop, name):
    shop.configure(SALES.replace("jobs.sales", f"jobs.'{name}'"))
    with pytest.raises(ReportgenError, match="name becomes a folder's"):
        load_jobs(shop.job_file)


def test_nothing_runs_if_any_job_is_wrong_or_unknown(shop):
    assert "Did you mean 'sales'" in shop.night("sale").stderr
    shop.configure(SALES + "[jobs.other]\ndata = 'sales.csv'\nfolds = 1")
    assert shop.run("sales").exit_code == 2
    assert not shop.output.exists()


def test_segments_get_safe_and_distinct_file_names():
    names = ["a/b", "a b", "A-B", "a-b-2", "..", "", "서울", "x" * 300]
    expected = ["a-b", "a-b-2", "A-B-3", "a-b-2-2", "segment", "segment-2", "서울", "x" * 40]
    assert list(slugs(names).values()) == expected
