import errno
import json
import os
import shutil
from pathlib import Path

import psutil
import pytest

import reportgen
from reportgen.jobs.history import History
from reportgen.jobs.pool import Pool
from tests.jobs.nights import SALES, Shop
from tests.jobs.pages import pdf_pages


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_whole(shop):
    assert shop.runs()
    for run in shop.runs():
        sizes = json.loads((run / "run.json").read_bytes())["files"]
        assert {name: (run / name).stat().st_size for name in sizes} == sizes
        assert reportgen.load(run / "audit.json").data.rows_used == 300


def assert_recovers(shop):
    ran = shop.night()
    assert ran.exit_code == 0
    assert "damaged" not in ran.stderr
    assert "changes" in shop.audit()["checks"]
    assert [path.name for path in (shop.output / "sales").glob(".*")] in ([".lock"], [])
    return ran


def test_what_a_kill_would_leave_at_every_step_is_whole_and_the_next_run_works(shop, monkeypatch, tmp_path_factory):
    shop.configure("keep = 1" + SALES + "formats = ['pdf']")
    shop.night()
    shop.night()  # the first is the baseline, and only this one will be pruned
    reports, moments = {(shop.runs()[-1] / "report.pdf").read_bytes()}, []

    def after_a_snapshot(operation):
        def step(*arguments, **keywords):
            moments.append(Shop(tmp_path_factory.mktemp("killed"), nights=10))
            shutil.copytree(shop.output, moments[-1].output)
            return operation(*arguments, **keywords)

        return step

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "replace", "rmdir"):
            patch.setattr(os, name, after_a_snapshot(getattr(os, name)))
        shop.night()
    reports.add((shop.runs()[-1] / "report.pdf").read_bytes())
    assert len(moments) > 10
    assert len(reports) == 2
    for moment in moments:
        assert_whole(moment)
        assert (moment.output / "sales" / "latest.pdf").read_bytes() in reports
        moment.configure(SALES)
        assert_recovers(moment)


def test_a_killed_run_takes_its_workers_along_frees_its_lock_and_is_not_shown_as_green(shop):
    shop.night()
    shop.feed()
    hang = "import os, time\ndef hang(file):\n    print(flush=True)\n    time.sleep(600)\nos.fsync = hang"
    with shop.start(hang) as process:
        process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=60)  # the pipes close when the last worker has gone
    assert workers
    assert len(shop.runs()) == 1
    assert "Not finished" in shop.index()
    assert "never finished" in assert_recovers(shop).stderr


def test_of_two_overlapping_runs_the_second_skips_the_busy_job_and_does_the_rest(shop):
    jobs = SALES + "[jobs.later]\ndata = 'sales.csv'\n"
    shop.configure(jobs)
    shop.feed()
    first = shop.outcomes(Pool(1))
    assert next(first).job.name == "sales"
    shop.configure(jobs + "[jobs.free]\ndata = 'sales.csv'")
    second = shop.run("later", "free")
    assert second.exit_code == 3
    assert "later: It was skipped" in second.stderr
    assert [outcome.errors for outcome in first] == [[]]
    assert [len(shop.runs(job)) for job in ("sales", "later", "free")] == [1, 1, 1]
    assert_recovers(shop)


def fill_disk(patch, folder, room):
    """From now on, writes fail once `folder` would hold `room` more bytes than it does."""

    def used():
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    def limited(operation):
        def write(*arguments):
            operation(*arguments)
            if used() > size:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        return write

    size = used() + room
    patch.setattr(Path, "write_bytes", limited(Path.write_bytes))
    patch.setattr(os, "fsync", limited(os.fsync))


def test_a_full_disk_loses_nothing_and_shows_as_a_failure(shop, monkeypatch):
    shop.configure("keep = 1" + SALES + "formats = ['pdf']")
    shop.night()
    shop.configure("keep = 1" + SALES)
    before = contents(shop.runs()[0])
    for room in (20_000, 0):
        with monkeypatch.context() as patch:
            fill_disk(patch, shop.output, room)
            ran = shop.night()
        assert ran.exit_code == 3
        assert os.strerror(errno.ENOSPC) in ran.stderr
        assert [contents(run) for run in shop.runs()] == [before]
        assert pdf_pages(shop.output / "sales" / "latest.pdf")
        assert "Failed" in shop.index()
    assert_recovers(shop)


@pytest.mark.parametrize("damage", [lambda content: content[:100], lambda content: b"\0" * len(content)])
@pytest.mark.parametrize("file", ["audit.json", "run.json"])
def test_a_damaged_run_is_reported_and_skipped(shop, file, damage):
    shop.night(rows=200)
    shop.night(rows=250)
    damaged = shop.runs()[-1] / file
    damaged.write_bytes(damage(damaged.read_bytes()))
    (shop.output / "sales" / "state.json").write_text("{")
    ran = shop.night()
    assert ran.exit_code == 0
    assert f"{damaged.parent.name} is damaged" in ran.stderr
    assert "state.json is damaged" in ran.stderr
    assert shop.audit()["checks"]["changes"]["metrics"]["rows_before"] == 200


def test_pruning_deletes_only_what_reportgen_made(shop):
    shop.configure("keep = 2" + SALES)
    shop.night()
    (annotated,) = shop.runs()
    (annotated / "notes.txt").write_text("mine")
    copies = [shutil.copytree(annotated, annotated.with_name(name)) for name in ("2001-01-01T020000Z", "0-saved")]
    shop.night()
    doomed = shop.runs()[-1]
    shop.night()
    shop.night()
    assert not doomed.exists()
    assert shop.runs()[:-2] == sorted([annotated, *copies])


def test_a_job_whose_folder_cannot_be_made_shows_as_failed(shop):
    shop.output.mkdir()
    (shop.output / "sales").write_text("in the way")
    assert shop.night().exit_code == 3
    assert "Failed" in shop.index()


def test_failed_nights_push_no_good_run_out(shop):
    shop.configure("keep = 1" + SALES)
    shop.night()
    (shop.folder / "sales.csv").unlink()
    assert [shop.run().exit_code for _ in range(2)] == [2, 2]
    assert_whole(shop)


def test_a_run_sorts_last_even_when_the_clock_was_set_back(shop):
    shop.night()
    assert History(shop.output / "sales").next_name("2000-01-01T020000Z") > shop.runs()[-1].name
