import json
import re

import pytest

from ciaogiro.training._config import RunConfig, trainer_type
from tests.adapters.helpers import EXAMPLES


@pytest.mark.parametrize(("algorithm", "page"), [("sb3", "libraries.md"), ("rllib", "cluster.md")])
def test_the_manual_lists_each_key_of_the_trainer_with_its_default(algorithm, page):
    text = (EXAMPLES.parent / "docs" / page).read_text(encoding="utf-8")
    table = text.partition("| Key | Default | Meaning |\n")[2].partition("\n\n")[0]
    listed = {}
    for keys, defaults in re.findall(
        r"^\| (`.+?`) \| (.+?) \|", table.replace("none", "null"), re.M
    ):
        values = json.loads(f"[{defaults.replace('`', '')}]")
        listed |= zip(keys.replace("`", "").split(", "), values, strict=True)
    config = trainer_type(algorithm).config_type(algorithm=algorithm, game="ciao_ciao")
    assert listed == config.model_dump(mode="json", exclude=set(RunConfig.model_fields))
