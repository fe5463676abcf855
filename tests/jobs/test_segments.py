import json

import pandas as pd
import pytest
from distributed import LocalCluster

import reportgen
from tests.jobs import nights
from tests.jobs.nights import SALES, sales
from tests.jobs.pages import pdf_pages


def stores(seed=0, north_price=10):
    parts = {
        "../North": sales(seed + 1, price=north_price),
        "south": sales(seed + 2, slope=-4, curve=0.5),
        "tiny": sales(seed + 3, rows=2),
    }
    return pd.concat([frame.assign(store=name) for name, frame in parts.items()], ignore_index=True)


def estimates(audit):
    return audit.table("fit", "coefficients").estimate.tolist()


@pytest.fixture(scope="module")
def by_store():
    return reportgen.audit_by(stores(), "store", target="revenue", workers=1)


def test_each_segment_is_the_audit_of_its_own_rows(by_store):
    assert list(by_store.segments) == ["../North", "south"]
    assert estimates(by_store.segments["../North"]) == estimates(reportgen.audit(sales(1), target="revenue"))
    assert "at least 3 complete rows" in by_store.skipped["tiny"]


def test_the_overview_finds_the_effect_that_differs(by_store):
    differences = by_store.overview.table("segments", "differences")
    assert differences[differences.differs].name.tolist() == ["price"]


def test_save_writes_the_segments_beside_the_overview(by_store, tmp_path):
    by_store.save(tmp_path / "x.json")
    assert {path.name for path in tmp_path.iterdir()} == {"x.json", "x-North.json", "x-south.json"}


def test_the_command_writes_an_overview_and_a_report_for_each_segment(tmp_path):
    stores().to_csv(tmp_path / "stores.csv", index=False)
    arguments = ["--target", "revenue", "--by", "store", "--fail-on", "warning", "-o", tmp_path / "x.pdf"]
    ran = nights.reportgen("audit", tmp_path / "stores.csv", *arguments, "--workers", 2)
    assert ran.exit_code == 1
    assert {path.name for path in tmp_path.glob("*.pdf")} == {"x.pdf", "x-North.pdf", "x-south.pdf"}
    overview = " ".join(pdf_pages(tmp_path / "x.pdf"))
    assert "tiny" in overview
    assert "at least 3 complete rows" in overview
    assert "south" in pdf_pages(tmp_path / "x-south.pdf")[0]


def test_a_segments_report_never_replaces_the_data(tmp_path):
    data = tmp_path / "x-south.json"
    stores().to_json(data, orient="records")
    before = data.read_bytes()
    ran = nights.reportgen(
        "audit", data, "--target", "revenue", "--by", "store", "--workers", 1, "-o", tmp_path / "x.json"
    )
    assert (ran.exit_code, data.read_bytes()) == (2, before)


def test_blanks_are_a_segment_and_a_row_counter_stays_out_of_every_model():
    frame = sales(1).assign(n=range(1, 301), store=["a", None] * 150)
    result = reportgen.audit_by(frame, "store", target="revenue", workers=1)
    assert list(result.segments) == ["a", "(blank)"]
    assert result.segments["a"].model.predictors == ["price", "visits", "region"]


@pytest.mark.parametrize(("as_frame", "workers"), [(False, 1), (True, 2)])
def test_each_segment_is_tested_on_its_own_rows(tmp_path, as_frame, workers):
    stores(10).to_csv(tmp_path / "test.csv", index=False)
    sales(11).to_csv(tmp_path / "north.csv", index=False)
    test = stores(10) if as_frame else tmp_path / "test.csv"
    segment = reportgen.audit_by(stores(), "store", "revenue", test=test, workers=workers)
    alone = reportgen.audit(sales(1), target="revenue", test=tmp_path / "north.csv")
    assert segment.segments["../North"].checks["overfit"].metrics == alone.checks["overfit"].metrics


@pytest.mark.parametrize(
    ("by", "formula", "complaint"),
    [
        ("stor", "revenue ~ price", "Did you mean 'store'"),
        ("store", "revenue ~ price + store", "can't be in the model"),
        ("visits", "revenue ~ price", "at most 500 segments"),
    ],
)
def test_a_column_that_cannot_make_segments_is_refused(by, formula, complaint):
    with pytest.raises(reportgen.ReportgenError, match=complaint):
        reportgen.audit_by(stores(), by, formula=formula, workers=1)


def test_a_worker_says_in_the_audits_language_why_a_segment_was_skipped():
    assert "행" in reportgen.audit_by(stores(), "store", "revenue", lang="ko", workers=2).skipped["tiny"]


def test_a_job_compares_each_segment_with_its_own_last_run(shop):
    shop.configure(SALES + "by = 'store'")
    for frame in (stores(), stores(10, north_price=13)):
        frame.to_csv(shop.folder / "sales.csv", index=False)
        assert shop.run().exit_code == 0
    findings = shop.audit()["checks"]["segments"]["tables"]["findings"]
    assert [(row["segment"], row["change"]) for row in findings if row["name"] == "drift"] == [("../North", "new")]
    assert "changes" in json.loads((shop.runs()[-1] / "audit-south.json").read_bytes())["checks"]
    assert "audit-south.json" in shop.index()


def test_jobs_and_segments_run_on_a_dask_cluster(shop, by_store):
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address
        assert shop.night("--scheduler", address).exit_code == 0
        remote = reportgen.audit_by(stores(), "store", target="revenue", scheduler=address)
        assert sum(finish == "memory" for _, _, finish, *_ in cluster.scheduler.transition_log) >= 4
    assert shop.audit()["data"]["rows_used"] == 300
    assert estimates(remote.segments["south"]) == estimates(by_store.segments["south"])
