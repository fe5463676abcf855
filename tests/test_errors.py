import pickle
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from reportgen.data.reading import read_table
from reportgen.errors import OutputError, Phrase, ReportgenError, in_language, suggestion
from reportgen.settings import Settings
from tests.tables import linear


def missing_column(name="prize"):
    return ReportgenError("no-such-column", name=name, offer=suggestion(name, ["price"]))


def test_an_error_has_a_code_and_parameters_and_speaks_english_unless_asked():
    error = missing_column("zzz")
    assert (error.code, error.params) == ("no-such-column", {"name": "zzz", "offer": None})
    assert (str(error), error.worded("ko")) == ("There is no column 'zzz'.", "'zzz' 열이 없습니다.")


def test_an_error_inside_another_is_worded_in_the_same_language():
    with in_language("ko"):
        cause = missing_column()
    error = ReportgenError("test-table-unusable", cause=cause)
    assert str(error) == "The --test table can't be used. There is no column 'prize'. Did you mean 'price'?"
    assert error.worded("ko") == "--test 옵션의 표를 쓸 수 없습니다. 'prize' 열이 없습니다. 혹시 'price'입니까?"


def test_users_text_is_never_a_template():
    name = "{offer} {0.__class__} {"
    assert str(ReportgenError("test-table-unusable", cause=missing_column(name))).endswith(f"column {name!r}.")


def test_an_error_pickles_whole_even_with_a_librarys_exception_in_it():
    class UnpicklableError(Exception):
        pass

    with in_language("ko"):
        cause = OutputError("template-unusable", detail=UnpicklableError("why"))
        error = OutputError("theme-unusable", path="a", cause=cause)
    error.add_note("traceback")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.code, copy.__notes__) == (OutputError, "theme-unusable", ["traceback"])
    assert copy.params["cause"].params == {"detail": "why"}
    assert str(copy) == "a 파일을 쓸 수 없습니다: 템플릿을 쓸 수 없습니다: why"


def test_the_innermost_language_wins_and_outlasts_its_block():
    with pytest.raises(ReportgenError) as caught, in_language("en"), in_language("ko"), in_language("no such"):
        Settings(folds=1)
    assert str(caught.value) == "--folds 값은 2 이상 100 이하여야 합니다."
    assert str(Phrase("label-error")) == "Error"


def test_an_error_from_another_thread_takes_the_callers_language():
    with pytest.raises(ReportgenError) as caught, in_language("ko"), ThreadPoolExecutor(1) as pool:
        pool.submit(Settings, folds=1).result()
    assert "이하여야" in str(caught.value)


def test_threads_keep_their_own_languages():
    both_inside = threading.Barrier(2, timeout=30)

    def label(lang):
        with in_language(lang):
            both_inside.wait()
            return str(Phrase("label-error"))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(label, ["ko", "en"])) == ["오류", "Error"]


@pytest.mark.parametrize(
    ("options", "english", "korean"),
    [
        ({"folds": "many"}, "a valid integer.", "정수여야 합니다."),
        ({"alpha": "low"}, "a valid number.", "숫자여야 합니다."),
        ({"thorough": "very"}, "a valid boolean.", "거짓(false)이어야 합니다."),
        ({"target": ["y"]}, "a valid string.", "문자열이어야 합니다."),
        ({"thresholds": 5}, "a valid dictionary.", "딕셔너리여야 합니다."),
        ({"paper": "a3"}, "'a4' or 'letter'.", "'a4', 'letter' 중 하나여야 합니다."),
    ],
)
def test_pydantics_objections_are_worded(options, english, korean):
    with pytest.raises(ReportgenError) as caught:
        Settings.parse(options)
    assert str(caught.value) == f"Option {next(iter(options))!r}: Input should be {english}"
    assert caught.value.worded("ko").endswith(korean)


def test_a_secret_is_in_no_parameter(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE hunter2 (x); CREATE TABLE other (x)")
    monkeypatch.setenv("WORD", "hunter2")
    with pytest.raises(ReportgenError) as caught:
        read_table(f"sqlite:///{tmp_path}/a.db?password=${{WORD}}", Settings())
    assert (caught.value.params["tables"], caught.value.__context__) == (["***", "other"], None)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit t.csv --target yy", "'yy' 열이 없습니다. 혹시 'y'입니까?"),
        ("audit tt.csv --target y", "tt.csv 파일이 없습니다. 혹시 't.csv'입니까?"),
        ("audit t.csv --target y --test .", "--test 옵션의 표를 쓸 수 없습니다. . 경로는 표가 아니라 폴더입니다."),
        ("audit t.csv --target y --folds 1", "--folds 값은 2 이상 100 이하여야 합니다."),
        ("audit t.csv --folds many", "'--folds' 값이 올바르지 않습니다. 정수여야 합니다."),
        ("audit t.csv --paper a3", "'--paper' 값이 올바르지 않습니다. 'a4', 'letter' 중 하나여야 합니다."),
        ("audit t.csv --tagret y", "--tagret 옵션은 없습니다. 혹시 '--target'입니까?"),
        ("audit", "'DATA' 값을 지정해야 합니다."),
        ("render t.csv", "t.csv 파일은 JSON이 아니거나"),
    ],
)
def test_the_command_line_objects_in_korean(run, command, message):
    linear().to_csv("t.csv", index=False)
    result = run(f"{command} -o out.json --lang ko")
    assert result.exit_code == 2
    assert result.stderr.startswith(f"오류: {message}")
    assert "Error: " in run(f"{command} -o out.json").stderr


@pytest.mark.parametrize(
    ("error", "message"),
    [(KeyboardInterrupt(), "중단되었습니다."), (MemoryError(), "메모리가 부족합니다."), (KeyError(1), "KeyError: 1.")],
)
def test_a_fault_is_told_in_korean(run, monkeypatch, error, message):
    def fail(lang):
        raise error

    monkeypatch.setattr("reportgen.render.terminal.code_list", fail)
    result = run("explain --lang=ko")
    assert (result.exit_code, result.stderr[:3]) == (3, "오류:")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("more", "command", "message"),
    [
        ("", "run jobs.toml ko --workers 1", "오류: ko: "),
        ("", "run jobs.toml zzz", "오류: jobs.toml 파일에 'zzz' 작업이 없습니다. 있는 작업은 ko입니다."),
        (
            "keep = 0\n[jobs.en]\ndata = 'a'\ntarget = 'y'",
            "run jobs.toml",
            "오류: jobs.toml: jobs.ko.keep: 1 이상이어야",
        ),
        ("[jobs.en]\ndata = 'a'", "run jobs.toml", "Error: jobs.toml: jobs.en.target: A job needs"),
    ],
)
def test_a_job_file_is_objected_to_in_its_jobs_language(run, more, command, message):
    Path("jobs.toml").write_text(f"[jobs.ko]\ndata = 'a.csv'\ntarget = 'y'\nlang = 'ko'\n{more}", encoding="utf-8")
    result = run(command)
    assert result.exit_code == 2
    assert result.stderr.startswith(message)
