import shlex

import pytest
from click.testing import CliRunner
from hypothesis import settings

from reportgen.cli.app import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **more: CliRunner().invoke(cli, shlex.split(words[0]) + list(map(str, words[1:])), **more)
