"""The pages of the manual that need an optional library."""

from tests.test_manual import pages_to_run, run_snippets


@pages_to_run(with_libraries=True)
def test_the_snippets_run(page, tmp_path, monkeypatch, ciaogiro, no_curves):
    run_snippets(page, tmp_path, monkeypatch, ciaogiro)
