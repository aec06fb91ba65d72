"""Write the manual's reference pages from the code: `make reference`.

A page keeps the hand-written text above its marker line. Modules that need an optional library are
read and never imported, so the pages are the same on every machine.
"""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_type_hints
from unittest.mock import Mock

import typer
from pydantic import BaseModel, Field

from ciaogiro.bots.language._options import Options
from ciaogiro.cli import _app
from ciaogiro.play.common._game_responses import GameView
from ciaogiro.play.hosts._open_play import OpenPlayHost
from ciaogiro.play.hosts._study import StudyHost
from ciaogiro.play.report._tidy import TABLES, columns_of
from ciaogiro.play.study import _file as study
from ciaogiro.play.web._requests import MoveRequest
from ciaogiro.play.web._routes import make_app
from ciaogiro.training._config import ALGORITHMS, BASELINES, RunConfig, Widths, trainer_type

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "docs" / "reference"
MARKER = "<!-- `make reference` writes the rest of this page from the code. -->\n"
PUBLIC_MODULES = (
    *("envs", "bots", "evaluation", "play", "training", "training.baselines.common", "solvers"),
    *("adapters", "adapters.sb3", "adapters.rllib", "adapters.openspiel", "adapters.jax"),
    "adapters.textarena",
)
Blocks = Iterator[str]  # Paragraphs, headings and tables, in order.


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


# Reading the source


class Definition(NamedTuple):
    module: str
    node: Any


@cache
def file_of(module: str) -> Path:
    path = ROOT.joinpath(*module.split(".")[1:])
    if path.is_dir():
        return path / "__init__.py"
    if path.with_suffix(".py").exists():
        return path.with_suffix(".py")
    return ROOT / "core" / f"{path.name}.py"


@cache
def lines_of(module: str) -> list[str]:
    return file_of(module).read_text("utf-8").splitlines()


@cache
def tree_of(module: str) -> ast.Module:
    return ast.parse("\n".join(lines_of(module)))


def find(module: str, name: str) -> Definition | None:
    """Follow imports to where a class or function is defined. None if it is another library's."""
    for node in reversed(tree_of(module).body):  # A function comes after its overloads.
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return Definition(module, node)
    package = module if file_of(module).stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(tree_of(module)):
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            source = resolve_name("." * node.level + (node.module or ""), package)
            return find(source, name) if source.startswith("ciaogiro.") else None
    return None


def defined(module: str, name: str) -> Definition:
    if found := find(module, name):
        return found
    raise LookupError(f"{module} defines no {name}")


def comments(module: str, node: ast.ClassDef | ast.FunctionDef) -> dict[str, str]:
    """The comment above or on the line of each field of a class, or keyword of a learner."""
    if isinstance(node, ast.ClassDef):
        keys = {ast.unparse(n.target): n.lineno for n in node.body if isinstance(n, ast.AnnAssign)}
    else:
        keys = {parameter.arg: parameter.lineno for parameter in node.args.args[1:]}
    found = {}
    for key, number in keys.items():
        *earlier, line = lines_of(module)[:number]
        text = line.partition("  # ")[2]
        while earlier and earlier[-1].lstrip().startswith("# "):
            text = f"{earlier.pop().lstrip().removeprefix('# ')} {text}"
        found[key] = text.strip()
    return found


# Commands


def commands(command: Any = None, name: str = "ciaogiro") -> Blocks:
    command = command or typer.main.get_command(_app)
    inner = getattr(command, "commands", {})
    arguments = [p.metavar or p.name.upper() for p in command.params if is_argument(p)]
    yield f"## {name}"
    yield fenced("text", " ".join([name, "[OPTIONS]", *(["COMMAND"] if inner else arguments)]))
    description, *examples = re.split(r"\s+Example: ", inspect.cleandoc(command.help))
    yield from_help(description)
    if examples:
        yield "For example:"
        yield fenced("text", "\n".join(" ".join(example.split()) for example in examples))
    if command.params:
        yield table(["Argument or option", "Default", "Meaning"], map(option_row, command.params))
    for word, subcommand in inner.items():
        yield from commands(subcommand, f"{name} {word}")


def is_argument(parameter: Any) -> bool:
    return parameter.param_type_name == "argument"


def option_row(parameter: Any) -> list[str]:
    if is_argument(parameter):
        name = parameter.metavar or parameter.name.upper()
    else:
        name = " / ".join([*parameter.opts, *parameter.secondary_opts])
        if not parameter.is_flag:
            name += f" {parameter.metavar or parameter.name.upper()}"
    default = parameter.default
    if parameter.required:
        shown = "required"
    elif default is None or default is False or default == "":
        shown = ""
    else:
        shown = f"`{default.as_posix() if isinstance(default, Path) else default}`"
    return [f"`{name}`", shown, from_help(parameter.help or "")]


def from_help(text: str) -> str:
    """Help is plain text, where Markdown would hide `<game>` and turn `--` into a dash."""
    return re.sub(r"(`[^`]*`)|(<\S+>|--[a-z][a-z-]*)", lambda m: m[1] or f"`{m[2]}`", text)


# Keys

_TYPES = {"string": "text", "array": "list", "object": "table", "null": "", None: "any"}
_BOUNDS = {
    "minimum": "at least {:,}",
    "exclusiveMinimum": "above {:,}",
    "maximum": "at most {:,}",
    "exclusiveMaximum": "below {:,}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}


def type_in_words(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(filter(None, map(type_in_words, schema["anyOf"])))
    if "enum" in schema:
        return f"one of {quoted(schema['enum'])}"
    kind = "object" if "$ref" in schema else schema.get("type")
    bounds = [words.format(schema[key]) for key, words in _BOUNDS.items() if key in schema]
    if "minimum" in schema and "maximum" in schema:
        bounds = ["{minimum:,} to {maximum:,}".format(**schema)]
    words = ", ".join([_TYPES.get(kind, str(kind)), *bounds])
    return f"{words} (each: {type_in_words(schema['items'])})" if kind == "array" else words


def key_table(model: type[BaseModel], source: Definition | None = None) -> str:
    """A row for each key that `source` defines, which by default is the model's own class."""
    module, node = source or defined(model.__module__, model.__name__)
    schemas, meanings, rows = model.model_json_schema()["properties"], comments(module, node), []
    for key, field in model.model_fields.items():
        if key not in meanings:
            continue
        if not (meaning := meanings[key] or field.description):
            raise LookupError(f"{module}: {key} needs a comment that says what it means")
        default = schemas[key].get("default")
        shown = "" if default is None else f"`{json.dumps(default)}`"
        shown = "required" if field.is_required() else shown
        rows.append([f"`{key}`", type_in_words(schemas[key]), shown, meaning.rstrip(".") + "."])
    return table(["Key", "Type", "Default", "Meaning"], rows)


def trainer_keys(algorithm: str) -> str:
    module = resolve_name(ALGORITHMS[algorithm].partition(":")[0], "ciaogiro.training")
    if algorithm == "rllib":  # Its module imports Ray, so the class is made from its text alone.
        source = defined(module, "RLlibConfig")
        names = {"Field": Field, "Literal": Literal, "RunConfig": RunConfig, "Widths": Widths}
        scope: dict[str, Any] = {"__name__": __name__, **names}
        exec(ast.unparse(source.node), scope)
        scope["RLlibConfig"].model_rebuild(_types_namespace=names)
        return key_table(scope["RLlibConfig"], source)
    model = trainer_type(algorithm).config_type
    if algorithm in BASELINES:  # Its keys are the parameters of the function named as its file is.
        return key_table(model, defined(module, module.rpartition(".")[2]))
    return key_table(model)


def config_keys() -> Blocks:
    yield "## Keys of every run"
    yield key_table(RunConfig)
    for algorithm in ALGORITHMS:
        yield f"## `{algorithm}`"
        yield trainer_keys(algorithm)
    yield "## Language-model options"
    yield key_table(Options)


def study_keys() -> Blocks:
    sections = {
        "Top-level keys": study.StudySettings,
        "`[[questions]]`": study.QuestionSettings,
        "`[exclude]`": study.ExcludeSettings,
        "`[table]`": study.TableSettings,
        "`[bonus]`": study.BonusSettings,
    }
    for title, model in sections.items():
        yield f"## {title}"
        yield key_table(model)


# Data and routes


def data_columns() -> Blocks:
    """Each column once, with the tables that have it."""
    found: dict[tuple[str, str, str], list[str]] = {}
    for each in TABLES:
        for name, column in columns_of(each, {"ciao_ciao": 2, "giro": 2}, ids=True).items():
            found.setdefault((name, column.type, column.meaning), []).append(each)
    rows = ([f"`{n}`", ", ".join(where), kind, says] for (n, kind, says), where in found.items())
    yield table(["Column", "Tables", "Type", "Meaning"], rows)


# These handlers take the bare request, so their signatures do not say what they read and answer.
_BARE_ROUTES = {"look": {"return": GameView}, "move": {"body": MoveRequest, "return": GameView}}


def route_rows(host_type: type) -> list[list[str]]:
    host = Mock()
    host.__class__ = host_type
    rows = []
    served: list[Any] = make_app(host).routes
    for route in served:
        if route.path.startswith("/api/"):
            hints = _BARE_ROUTES.get(route.name) or get_type_hints(route.endpoint)
            body = hints["body"].model_fields if "body" in hints else ()
            items = get_args(hints["return"])
            answer = (
                f"A list of `{items[0].__name__}`" if items else f"`{hints['return'].__name__}`"
            )
            for method in sorted(route.methods - {"HEAD"}):
                rows.append([f"`{method} {route.path}`", quoted(body), answer])
    return rows


def routes() -> Blocks:
    open_play, in_a_study = route_rows(OpenPlayHost), route_rows(StudyHost)
    sections = {
        "Routes of every server": [row for row in open_play if row in in_a_study],
        "Routes of open play": [row for row in open_play if row not in in_a_study],
        "Routes of a study": [row for row in in_a_study if row not in open_play],
    }
    for title, rows in sections.items():
        yield f"## {title}"
        yield table(["Route", "Keys of the JSON body", "Answer"], rows)


# Python


def python() -> Blocks:
    for module in (f"ciaogiro.{name}" for name in PUBLIC_MODULES):
        yield f"## {module}"
        yield from docstring(tree_of(module))
        listing = re.search(r"__all__.*?= (\[.*?\])", "\n".join(lines_of(module)), re.DOTALL)
        found = [defined(module, name) for name in ast.literal_eval(listing[1] if listing else "")]
        for source, node in sorted(found, key=lambda one: isinstance(one.node, ast.ClassDef)):
            yield f"### `{module}.{node.name}`"
            if isinstance(node, ast.ClassDef):
                yield from python_class(source, node)
            else:
                yield fenced("py", signature(source, node))
                yield from docstring(node)


def python_class(module: str, node: ast.ClassDef) -> Blocks:
    bases = [ast.unparse(base).partition("[")[0] for base in node.bases]
    public = ", ".join(base for base in bases if not base.startswith("_"))
    own = [f"class {node.name}({public}):" if public else f"class {node.name}:"]
    for member in node.body:
        if isinstance(member, ast.AnnAssign) and not ast.unparse(member.target).startswith("_"):
            own += lines_of(module)[member.lineno - 1 : member.end_lineno]
        elif isinstance(member, ast.FunctionDef) and member.name == "__init__":
            own.append(textwrap.indent(signature(module, member), "    "))
    yield fenced("py", "\n".join(own).removesuffix(":"))
    yield from docstring(node)
    for name, (source, method) in methods(module, node).items():
        yield f"#### `{node.name}.{name}`"
        yield fenced("py", signature(source, method))
        yield from docstring(method)


def methods(module: str, node: ast.ClassDef) -> dict[str, Definition]:
    """The public methods that have a docstring, with those inherited from our own classes."""
    found = {
        member.name: Definition(module, member)
        for member in node.body
        if isinstance(member, ast.FunctionDef)
        and not member.name.startswith("_")
        and ast.get_docstring(member)
    }
    for base in node.bases:
        if parent := find(module, ast.unparse(base)):
            for name, method in methods(*parent).items():
                found.setdefault(name, method)
    return found


def signature(module: str, node: ast.FunctionDef) -> str:
    marks = [ast.unparse(decorator) for decorator in node.decorator_list]
    lines = lines_of(module)[node.lineno - 1 : node.body[0].lineno - 1]
    header = textwrap.dedent("\n".join(line.partition("  # ")[0] for line in lines))
    shown = [f"@{mark}" for mark in marks if mark.endswith(("property", "classmethod"))]
    return "\n".join([*shown, header.strip().removesuffix(":")])


def docstring(node: ast.Module | ast.ClassDef | ast.FunctionDef) -> Blocks:
    """A docstring in Google's style, as Markdown."""
    sections = r"^(Args|Attributes|Returns|Raises|Example):\n((?:(?:    .*)?\n)+)"
    parts = re.split(sections, f"{ast.get_docstring(node) or ''}\n", flags=re.MULTILINE)
    yield parts[0].strip()
    for title, indented, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        body = textwrap.dedent(indented).strip()
        yield "**Arguments**" if title == "Args" else f"**{title}**"
        if title == "Example":
            yield fenced("py", body)
        elif title == "Returns":
            yield body
        else:
            yield re.sub(r"^(\S[^:]*):", r"- `\1`:", re.sub(r"\n +", " ", body), flags=re.MULTILINE)
        yield after.strip()


PAGES = {
    "commands.md": commands,
    "config-keys.md": config_keys,
    "study-keys.md": study_keys,
    "data-columns.md": data_columns,
    "routes.md": routes,
    "python.md": python,
}


def page(name: str) -> str:
    """What the page should hold today."""
    by_hand = (FOLDER / name).read_text("utf-8").partition(MARKER)[0]
    return f"{by_hand}{MARKER}\n" + "\n\n".join(filter(None, PAGES[name]())) + "\n"


if __name__ == "__main__":
    for name in PAGES:
        (FOLDER / name).write_text(page(name), "utf-8", newline="\n")
