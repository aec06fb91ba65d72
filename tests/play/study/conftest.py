import json

import pytest

from tests.play.serving import write_study


@pytest.fixture
def run(tmp_path, ciaogiro):
    def command(name, *flags, questions=(), **changes):
        asked = [question | {"text": "?"} for question in questions]
        study = write_study(tmp_path, questions=asked, **changes)
        status, out, err = ciaogiro("study", name, study, *flags, "--json")
        assert status == 0, err
        return json.loads(out)

    return command
