import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"


def example_notebook():
    return nbformat.read(EXAMPLES / "notebook.ipynb", as_version=4)


def test_the_notebook_is_stored_without_outputs():
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in example_notebook().cells)


def test_the_notebook_runs_and_shows_what_it_says(tmp_path):
    shutil.copy(EXAMPLES / "houses.csv", tmp_path)
    notebook = NotebookClient(example_notebook(), resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.output_type for output in outputs] == ["execute_result"] * 7
    report, findings, table, figure, verdicts, result, pipeline = (output.data for output in outputs)
    assert "Regression audit of price" in report["text/html"]
    assert "collinearity" in findings["text/plain"]
    assert "nonlinearity" in findings["text/plain"]
    assert "living_area" in table["text/html"]
    assert "image/png" in figure
    assert verdicts["text/plain"].count("sound") == 2
    assert "C(district)" in result["text/html"]
    assert "GradientBoostingRegressor" in pipeline["text/html"]
    assert (tmp_path / "houses-audit.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "houses-audit.docx").read_bytes().startswith(b"PK")
