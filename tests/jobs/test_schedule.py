import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.jobs.nights import SALES, Shop, reportgen

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and its file names")
AWKWARD = 'it\'s 100% "$HOME" `id`; a\\%b\\\\ 보고'


def shop_in(folder, text=SALES):
    folder.mkdir(parents=True)
    shop = Shop(folder)
    shop.configure(text)
    return shop


def as_cron_reads(line):
    """The command of a crontab line: it ends at the first bare %, and \\% stands for %."""
    command = line.strip().split(" ", 5)[5]
    assert not re.search(r"(?<!\\)%|\\\\", command)
    return command.replace("\\%", "%")


@posix
def test_the_crontab_line_runs_the_jobs_in_crons_bare_environment(tmp_path):
    shop = shop_in(tmp_path / AWKWARD)
    shop.feed()
    line = reportgen("schedule", shop.job_file).stdout
    assert line.startswith("0 2 * * * ")
    assert not shop.output.exists()
    ran = subprocess.run(
        ["/bin/sh", "-c", as_cron_reads(line)], env={"PATH": "/usr/bin:/bin"}, cwd="/", capture_output=True, check=True
    )
    assert ran.stdout == ran.stderr == b""
    assert shop.audit()["data"]["rows_used"] == 300


def test_a_relative_path_is_made_absolute_and_the_time_is_checked(shop, monkeypatch):
    monkeypatch.chdir(shop.folder)
    line = reportgen("schedule", "jobs.toml", "--at", "23:05").stdout
    assert line.startswith("5 23 * * * ")
    assert str(shop.job_file) in line
    assert reportgen("schedule", "jobs.toml", "--at", "25:00").exit_code == 2


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units_and_reads_the_path_back(tmp_path):
    shop = shop_in(tmp_path / AWKWARD)
    parts = re.split(
        r"# ~/.config/systemd/user/(.*)\n", reportgen("schedule", shop.job_file, "--for", "systemd").stdout
    )
    units = [tmp_path / name for name in parts[1::2]]
    for unit, text in zip(units, parts[2::2], strict=True):
        unit.write_text(text, encoding="utf-8")
    verified = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True, check=True)
    assert "reportgen" not in verified.stderr
    assert "OnCalendar=*-*-* 02:00:00" in parts[4]
    quoted = re.search(r' run (".*")', parts[2])[1]
    assert re.sub(r"([%$])\1", r"\1", json.loads(quoted)) == str(shop.job_file)


def test_powershell_gets_the_path_as_text(tmp_path):
    shop = shop_in(tmp_path / "Ann's ’$(x) data")
    script = reportgen("schedule", shop.job_file, "--for", "windows", "--at", "6:30").stdout
    assert f"-Execute '\"{sys.executable}\"'" in script
    assert f"""-m reportgen.jobs.logged "{tmp_path / "Ann''s ’’$(x) data" / "jobs.toml"}"'""" in script
    assert "-Daily -At '06:30'" in script


def run_task(shop):
    """As Task Scheduler does, with no shell, and on a console that knows no Korean."""
    script = reportgen("schedule", shop.job_file, "--for", "windows").stdout
    arguments = shlex.split(re.search("-Argument '(.*)'", script)[1].replace("''", "'"))
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run([sys.executable, *arguments], env=legacy, capture_output=True, check=False)


@posix
def test_the_windows_task_appends_to_a_log_and_passes_on_the_exit_code(tmp_path):
    shop = shop_in(tmp_path / "Ann's 100% & ^ $(x) 보고")
    failed = run_task(shop)
    shop.feed()
    assert [(ran.returncode, ran.stdout + ran.stderr) for ran in (failed, run_task(shop))] == [(2, b""), (0, b"")]
    first, second, _ = re.split(r"exit code [20]", (shop.folder / "jobs.log").read_text(encoding="utf-8"))
    assert "Error: sales" in first
    assert str(shop.output / "index.html") in second


@posix
def test_a_log_that_cannot_be_written_stops_no_job(tmp_path):
    shop = shop_in(tmp_path / "shop")
    shop.feed()
    (shop.folder / "jobs.log").mkdir()
    ran = run_task(shop)
    assert (ran.returncode, len(shop.runs()), b"jobs.log" in ran.stderr) == (0, 1, True)


def test_the_workflow_uses_no_action_on_a_retired_node(shop):
    least = {"checkout": 5, "setup-python": 6, "cache": 5, "upload-artifact": 6}
    used = re.findall(
        r"uses: actions/([\w-]+)\S*@v(\d+)", reportgen("schedule", shop.job_file, "--for", "github").stdout
    )
    assert {name for name, _ in used} == least.keys()
    assert [name for name, version in used if int(version) < least[name]] == []


def test_the_workflow_keeps_history_and_takes_secrets_from_github(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK", "json://hunter2")
    (tmp_path / ".git").mkdir()
    shop = shop_in(tmp_path / "a #b; c", SALES + "notify = '${HOOK}'")
    printed = reportgen("schedule", shop.job_file, "--for", "github")
    steps = {step.get("name"): step for step in yaml.safe_load(printed.stdout)["jobs"]["audit"]["steps"]}
    assert steps["Run the jobs"]["env"] == {"JOB_FILE": "./a #b; c/jobs.toml", "HOOK": "${{ secrets.HOOK }}"}
    assert steps["Fetch the earlier runs"]["with"]["path"] == "./a #b; c/reports"
    assert "HOOK" in printed.stderr
    assert "hunter2" not in printed.output


@posix
@pytest.mark.parametrize(("folder", "system"), [("a\nb", "cron"), ("%TEMP%", "windows"), ("${{ 1 }}", "github")])
def test_a_path_that_cannot_be_quoted_is_refused(tmp_path, folder, system):
    (tmp_path / ".git").mkdir()
    refused = reportgen("schedule", shop_in(tmp_path / folder).job_file, "--for", system)
    assert (refused.exit_code, refused.stdout) == (2, "")
