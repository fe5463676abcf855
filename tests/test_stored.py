"""Audits as users have stored them. The files in tests/stored are never regenerated."""

import json
from pathlib import Path

import pytest

import reportgen
from tests.tables import prose

STORED = sorted((Path(__file__).parent / "stored").glob("*.json"))


def test_there_are_audits_to_open():
    assert len(STORED) >= 3


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_audit_opens_whole_and_renders(path, tmp_path):
    stored, audit = json.loads(path.read_text(encoding="utf-8")), reportgen.load(path)
    audit.save(tmp_path / "again.json", tmp_path / "report.html")
    again = json.loads((tmp_path / "again.json").read_text(encoding="utf-8"))
    for part in ("data", "model", "verdicts", "findings", "checks"):
        assert again[part] == stored[part]
    score = f"{stored['checks']['overfit']['metrics']['cv_score']:.3f}"
    assert score in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert score in prose(audit.restyled(lang="ko"))
