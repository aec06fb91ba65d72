"""`ciaogiro study`, and its commands."""

from typer import Typer

from ._monitor import backup, close, open_, watch
from ._participants import forget, link, participants
from ._plan import plan
from ._serve import preview, rehearse, serve, translate

__all__: list[str] = []

study_app = Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Plan, rehearse and run a study with people.\n\n"
    "Example: ciaogiro study serve study.toml --db study.db",
)
for _command in (
    *(plan, translate, preview, rehearse, serve),
    *(watch, close, open_, backup, participants, link, forget),
):
    study_app.command(_command.__name__.rstrip("_"))(_command)
