from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[2] / "notebooks"
MOVE_THE_SLIDERS = """
moves = {"case": "events: co-occurrence", "first": 5, "loss": "measured", "limit": 0.5}
for name, value in moves.items():
    controls[name].value = value
"""


def executed(name, folder, *more_cells):
    notebook = nbformat.read(FOLDER / name, as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, more_cells)
    return nbclient.execute(notebook, cwd=folder, timeout=240)


def html(outputs):
    return "".join(output.get("data", {}).get("text/html", "") for output in outputs)


def shown(notebook):
    return html(output for cell in notebook.cells for output in cell.get("outputs", []))


def test_the_three_notebooks_are_stored_without_outputs():
    notebooks = [nbformat.read(path, as_version=4) for path in FOLDER.glob("*.ipynb")]
    assert len(notebooks) == 3
    assert not any(cell.get("outputs") for notebook in notebooks for cell in notebook.cells)


@pytest.mark.slow
def test_a_first_plan(tmp_path):
    page = shown(executed("1-first-plan.ipynb", tmp_path))
    assert "synthetic" in page
    assert page.count("data:image/png") == 3
    assert (tmp_path / "plan" / "report.html").exists()


@pytest.mark.slow
def test_what_if_answers_to_its_sliders(tmp_path):
    notebook = executed("2-what-if.ipynb", tmp_path, MOVE_THE_SLIDERS)
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    [page] = [one["state"]["value"] for one in widgets.values() if one["model_name"] == "HTMLModel"]
    assert "Privacy weight 5 for party 1 and 0.1 for party 2" in page
    assert "NDCG@10" in page
    assert "epsilon 3 for both" in page  # at 10, membership is above the limit
    assert page.count("data:image/png") == 2


@pytest.mark.slow
def test_vertical_methods(tmp_path):
    pytest.importorskip("torch")
    page = shown(executed("3-vertical-methods.ipynb", tmp_path))
    assert "splitnn" in page.lower()
    assert page.count("data:image/png") == 2
