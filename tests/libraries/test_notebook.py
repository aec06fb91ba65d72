"""The notebook, in a real Jupyter kernel. The cells that install and serve are tagged to skip."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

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
