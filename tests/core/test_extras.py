"""`make test-light` builds the light install itself. This holds its list to pyproject.toml."""

import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from ciaogiro._extras import _NOT_IN_LIGHT

ROOT = Path(__file__).parents[2]


def test_each_dependency_is_in_the_light_install_or_is_named_when_it_is_missed():
    full = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    light = set((ROOT / "requirements-light.txt").read_text().splitlines()[2:])
    owners = packages_distributions()
    named = {owners[module][0].lower().replace("_", "-") for module in _NOT_IN_LIGHT}
    assert light < full and {line.partition(">")[0] for line in full - light} <= named
