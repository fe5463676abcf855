import base64
import hashlib
import re
from datetime import UTC, datetime
from html import unescape
from urllib.parse import unquote

import numpy as np
import pytest

from reportgen.jobs import history
from reportgen.jobs.config import load_jobs
from reportgen.jobs.index import write_index
from tests.jobs.nights import SALES, sales


def test_it_says_what_is_wrong_plots_the_column_and_links_every_mark_and_segment(calendar):
    calendar.configure(SALES + "by = 'region'")
    calendar.play(sales(1), sales(2).assign(price=np.nan))
    page = calendar.index()
    assert "price is blank in 100% of the new rows, against 0% at the baseline" in page.split("<h2")[0]
    assert "Blanks in price" in page
    links = {unquote(url) for url in re.findall(r'href="(sales/[^"]+)"', page)}
    assert all((calendar.output / link).is_file() for link in links)
    assert {f"sales/{run.name}/audit-east.json" for run in calendar.runs()} <= links
    assert len(re.findall(r"<a [^>]+><title>", page)) == page.count(' mark" ') > 6


@pytest.mark.parametrize(("option", "due"), [("", "2030-01-09T08:00"), ("overdue_after = 2", "2030-01-08T04:00")])
def test_it_knows_when_the_next_run_is_overdue(calendar, option, due):
    calendar.configure(SALES + option)
    calendar.play(sales(1), sales(2))
    assert set(re.findall(r'class="when-overdue[^>]*data-due="(.{16})[^"]*"( hidden)?', calendar.index())) == {
        (due, " hidden")
    }
    write_index(load_jobs(calendar.job_file), {}, datetime(2030, 1, 10, tzinfo=UTC))
    assert set(re.findall(r'class="when-overdue[^>]*data-due="(.{16})[^"]*"( hidden)?', calendar.index())) == {
        (due, "")
    }


def test_its_policy_allows_its_own_script_alone(calendar):
    calendar.deliver(sales(1))
    [script] = re.findall(r"<script>(.*?)</script>", calendar.index(), re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert re.findall(r"script-src ([^\";]+)", unescape(calendar.index())) == [f"'sha256-{digest}'"]


def test_a_latest_report_that_cannot_be_replaced_is_named_and_stops_no_other(shop, monkeypatch):
    def refuse_pdf(path, content, write=history.write_atomically):
        if path.name == "latest.pdf":
            raise PermissionError(13, "Access is denied", ".0123456789ab.part")
        write(path, content)

    monkeypatch.setattr(history, "write_atomically", refuse_pdf)
    shop.configure(SALES + "formats = ['pdf', 'html']")
    ran = shop.night()
    assert (ran.exit_code, "latest.pdf" in ran.stderr, ".part" in ran.stderr) == (3, True, False)
    assert (shop.output / "sales" / "latest.html").is_file()
