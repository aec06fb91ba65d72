"""OpenSpiel's states, as each release pickled them."""

import pytest

from tests.core.test_pickles import assert_goes_on, samples


@pytest.mark.parametrize(
    ("kind", "pickled", "expected"), [s for s in samples("environments") if "spiel" in s.id]
)
def test_a_releases_state_goes_on_alike(kind, pickled, expected):
    assert_goes_on(kind, pickled, expected)
