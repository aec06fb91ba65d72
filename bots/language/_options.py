"""A text player's options, from Python or from the end of its name."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field

from ciaogiro._errors import InputError
from ciaogiro._settings import Settings, read_text


class Options(Settings):
    history: int = Field(0, ge=0)  # Finished turns in a prompt. Exact scores need 0
    samples: int = Field(8, ge=1, le=1024)  # Replies to each distinct prompt
    max_calls: int = Field(10_000, ge=0)  # The most calls in one process, counting retries
    # The file of replies. By default it is `ciaogiro/calls.db` in your cache folder for `hf:` and
    # `chat:`, and memory for a function. A function needs a `name` to use a file
    cache: Path | None = None
    # Replaces the prompt's first paragraph. In a model's name, it is the path of a text file
    instructions: str | None = None
    name: str | None = None  # What messages call it. A function's replies are stored under it
    # Calls at once, or prompts in a batch. Give 1 for a function that threads cannot share
    workers: int = Field(8, ge=1, le=256)
    temperature: float = Field(1.0, ge=0)  # For a function, 0 says that replies never vary
    max_tokens: int | None = Field(None, ge=1)  # The longest reply from `chat:`
    timeout: float = Field(120.0, gt=0)  # Seconds to wait for one reply from `chat:`
    # The environment variable whose key is sent to the server. The key is never stored or shown
    key_variable: str | None = None


def names_a_model(source: object) -> bool:
    """`chat:policy` is still a `module:name`, for a user who has a module called `chat`."""
    if not isinstance(source, str) or not source.lower().startswith(("hf:", "chat:")):
        return False
    kind, _, rest = source.partition(":")
    module = find_spec(kind) if re.fullmatch(r"[\w.]+", rest) else None
    return not (module and module.origin)


def split_options(source: str) -> tuple[str, dict[str, Any]]:
    """`hf:MODEL,key=value,...` as the model and its options. There, `instructions` is a file."""
    model, *pairs = (part.strip() for part in re.split(r",(?=\s*[\w-]+\s*=)", source))
    options = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        key = key.lower().replace("-", "_")
        if key in options:
            raise InputError(f"the option {key} is given twice")
        options[key] = read_text(value) if key == "instructions" else value
    return model, options


def shown_name(source: str) -> str:
    """A model's name for a visitor, who has no business with its server or its folder."""
    if given := re.search(r"(?i),\s*name\s*=([^,]+)", source):
        return given[1].strip()
    model = re.split(r"(?i)@https?:|,", source.partition(":")[2])[0]
    return Path(model).name
