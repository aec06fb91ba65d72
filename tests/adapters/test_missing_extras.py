import importlib
import sys

import pytest

PATHS = (
    "adapters.rllib",
    "adapters.openspiel",
    "adapters.openspiel._game",
    "adapters.openspiel._bots",
    "training.algorithms._rllib",
)


@pytest.fixture(autouse=True)
def without_extras(monkeypatch):
    """Python takes a None in sys.modules for a module that is not installed."""
    libraries = ("ray", "pyspiel", "open_spiel")
    for name in [*libraries, *sys.modules]:
        if name.partition(".")[0] in libraries:
            monkeypatch.setitem(sys.modules, name, None)
    for path in PATHS:
        monkeypatch.delitem(sys.modules, f"ciaogiro.{path}", raising=False)


@pytest.mark.parametrize(("module", "extra"), [("rllib", "ray"), ("openspiel", "openspiel")])
def test_an_import_names_the_install_command(module, extra):
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        importlib.import_module(f"ciaogiro.adapters.{module}")


def test_training_names_the_install_command_and_makes_no_folder(ciaogiro, tmp_path):
    status, _, err = ciaogiro("train", "ciao_ciao_2p_rllib", "--out", tmp_path / "run")
    assert status == 2 and 'pip install ".[ray]"' in err and "Traceback" not in err
    assert not (tmp_path / "run").exists()
