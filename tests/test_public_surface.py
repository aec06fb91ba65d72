"""What programs may rely on is listed in public_surface.txt. A line may be added, never changed.

A new argument changes its line: it must be optional, and come last or be a keyword. To write the
file again after adding something: python -m tests.test_public_surface
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import gymnasium
import typer.main

from ciaogiro.envs import make, make_batch
from ciaogiro.envs._registry import GAMES

LIST = Path(__file__).with_name("public_surface.txt")
MODULES = ["", ".envs", ".solvers", ".bots", ".evaluation", ".training", ".play", ".cli"]
MODULES += [".adapters", ".adapters.sb3", ".adapters.rllib", ".adapters.openspiel"]
MODULES += [".adapters.jax", ".adapters.textarena", ".training.baselines.common"]


def signature(function):
    full = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in full.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def names():
    for module in map(import_module, (f"ciaogiro{name}" for name in MODULES)):
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__}.{name}"
            yield full + (signature(thing) if inspect.isfunction(thing) else "")
            if dataclasses.is_dataclass(thing):
                fields = (field.name for field in dataclasses.fields(thing))
                yield from (f"{full}.{key}" for key in fields if not key.startswith("_"))
            for key, member in vars(thing).items() if inspect.isclass(thing) else ():
                if inspect.isfunction(member) and not key.startswith("_"):
                    yield f"{full}.{key}{signature(member)}"
    for thing in (make("giro"), make_batch("giro", 1)):
        public = sorted(key for key in vars(thing) if not key.startswith("_"))
        yield f"attributes of {type(thing).__name__}: {', '.join(public)}"


def games():
    for name, kind in GAMES.items():
        yield f"game {name}: {', '.join(kind.settings_type.model_fields)}"
    for name, spec in gymnasium.registry.items():
        if str(spec.entry_point).startswith("ciaogiro."):
            entry = gymnasium.envs.registration.load_env_creator(spec.entry_point)
            yield f"gymnasium {name}{signature(entry)}"


def configs():
    from ciaogiro.play.study._design import StudySettings
    from ciaogiro.training._config import ALGORITHMS, trainer_type

    for algorithm in ALGORITHMS:
        yield f"config {algorithm}: {', '.join(trainer_type(algorithm).config_type.model_fields)}"
    yield f"study: {', '.join(StudySettings.model_fields)}"


def commands(group=None, path="ciaogiro"):
    from ciaogiro.cli import _app

    for name, command in (group or typer.main.get_command(_app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        for parameter in command.params:
            default = "" if parameter.default in (None, False) else f" = {parameter.default}"
            yield f"{path} {name} {parameter.opts[0]}{default}"


def routes(folder):
    from ciaogiro.play.sessions._host import Host
    from ciaogiro.play.sessions._menu import one_table
    from ciaogiro.play.store._store import Store
    from ciaogiro.play.web._routes import make_app

    with Store(folder / "games.db") as store:
        for route in make_app(Host(store, one_table(["random"], None, None, None, {}))).routes:
            yield f"{' '.join(sorted(getattr(route, 'methods', ['GET'])))} {route.path}"


def surface(folder):
    return [*names(), *games(), *configs(), *commands(), *routes(folder)]


def test_the_public_surface_is_the_listed_one(tmp_path):
    assert surface(tmp_path) == LIST.read_text().splitlines()


if __name__ == "__main__":
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        LIST.write_text("\n".join([*surface(Path(scratch)), ""]))
