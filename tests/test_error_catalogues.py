"""The package's source against locales/*/errors/."""

import ast
import re
import string
import tomllib
from collections import Counter
from pathlib import Path

import pytest

import reportgen
from reportgen.errors import LANGUAGES, sentences

PACKAGE = Path(reportgen.__file__).parent
WORDED = {"ReportgenError", "OutputError", "Phrase"}
# Counters, and the endings that are the same after a vowel and after a consonant.
MAY_FOLLOW_A_FIELD = "개|번|초|줄|행|의|에|입니|까지|보다|처럼|바이트"


def call_sites():
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in WORDED:
                yield f"{path.relative_to(PACKAGE).as_posix()}:{node.lineno}", node


def code_of(call):
    match call.args:
        case [ast.Constant(value=str(code))] if re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", code):
            return code
    return None


def fields_of(sentence):
    return {name for _, name, _, _ in string.Formatter().parse(sentence) if name is not None}


def files_of(lang):
    folder = PACKAGE / "locales" / lang / "errors"
    return {path.name: tomllib.loads(path.read_text(encoding="utf-8")) for path in folder.iterdir()}


SITES = list(call_sites())


def test_every_code_is_a_literal():
    assert [place for place, call in SITES if not code_of(call)] == []


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_code_is_worded_with_exactly_the_parameters_given(lang):
    given = [(place, code_of(call), {keyword.arg for keyword in call.keywords}) for place, call in SITES]
    worded = {code: fields_of(sentence) for code, sentence in sentences(lang).items()}
    assert [(place, code) for place, code, names in given if code and worded.get(code) != names] == []


@pytest.mark.parametrize("lang", LANGUAGES)
def test_no_entry_is_unused_or_in_two_files(lang):
    entries = Counter(code for table in files_of(lang).values() for code in table)
    assert entries.keys() - {code_of(call) for _, call in SITES} == set()
    assert [code for code, count in entries.items() if count > 1] == []


def test_both_languages_keep_a_code_in_the_same_file():
    english, korean = ({name: set(table) for name, table in files_of(lang).items()} for lang in ("en", "ko"))
    assert korean == english


def test_no_korean_particle_depends_on_a_parameter():
    misplaced = re.compile(rf"}}['\"`]?(?!{MAY_FOLLOW_A_FIELD})[가-힣]")
    assert [code for code, sentence in sentences("ko").items() if misplaced.search(sentence)] == []
    assert misplaced.search("{name!r}은 없습니다.")
