"""The notebook, in a real Jupyter kernel. The cells that install and serve are tagged to skip."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from ciaogiro.play import load_results

NOTEBOOK = Path(__file__).parents[2] / "examples" / "quickstart.ipynb"


def test_the_notebook_trains_a_bot_and_shows_pictures_and_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))  # So that no other Python's kernel runs.
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    env, curve, match, league, explanation = (o.data for o in outputs if "data" in o)
    assert "image/png" in env and "image/png" in curve
    assert "<table" in match["text/html"] and "nash" in league["text/html"]
    assert "<svg" in explanation["text/html"] or "<img" in explanation["text/html"]
    exploitability = re.search(r"0\.\d+", explanation["text/plain"])
    assert float(exploitability[0]) < 0.4  # An untrained network has about 0.8.


def test_the_bluffing_notebook_answers_its_question_on_a_rehearsal(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK.with_name("bluffing_when_behind.ipynb"), 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    said = "".join(output.get("text", "") for output in outputs)
    behind = re.search(r"scripted players bluffed .* when behind: ([\d.]+)%", said)[1]
    moves = load_results(tmp_path / "bluffing_rehearsal.db").decisions
    chosen = moves[(moves.die > 0) & (moves.lead < 0)]
    own = (chosen.claim != chosen.die).groupby(chosen.participant).mean()
    assert float(behind) == pytest.approx(100 * own.mean(), abs=1)
