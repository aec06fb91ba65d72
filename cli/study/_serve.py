"""`ciaogiro study serve`, `preview`, `rehearse` and `translate`: preparing and running a study."""

import random
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ciaogiro._errors import whole_number
from ciaogiro._files import expanded

from .. import _hosting as hosting
from .._common import AsJson, Seed, print_json, progress, say, tell


def rehearse(
    study: hosting.StudyFile,
    people: Annotated[int, Option(metavar="N", help="How many scripted players take part.")] = 12,
    db: Annotated[Path, Option(metavar="FILE", help="Keeps their games.")] = Path("rehearsal.db"),
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Send scripted players through a study, from its consent to its completion code.

    They use the server's real routes. Their games are marked as scripted, and a report never
    pools them with people's.

    Example: ciaogiro study rehearse study.toml --people 12 --db rehearsal.db
    """
    from ...play import _rehearsal
    from ...play.hosts._study import StudyHost
    from ...play.report._wording import counted, heads
    from ...play.store._store import Store
    from ...play.study._design import Study
    from ...play.web._server import running

    whole_number("--people", people, 1, _rehearsal.MOST_PLAYERS)
    whole_number("--seed", seed, 0)
    loaded = Study.read(study)
    with hosting.stopping_cleanly(), Store(db) as store, progress("rehearsing") as advance:
        host = StudyHost(store, loaded, random.Random(seed), scripted=True)
        with running(host) as link:
            result = _rehearsal.rehearse(link, loaded, store, people, seed, advance)
    if as_json:
        print_json(result)
        return
    say(
        f'{heads(result["finished"], scripted=True)} finished the study "{result["study"]}", and '
        f"played {counted(result['games'], 'game')}, practice included."
    )
    for key, what in {
        "screened_out": "Players screened out",
        "turned_away": "Players turned away by max_participants",
        "abandoned": "Games abandoned",
        "failed": "Games ended by a bot's failure",
    }.items():
        if result[key]:
            say(f"{what}: {result[key]:,}.")
    for key in ("code", "link"):
        if given := (result["ending"] or {}).get(key):
            say(f"The last player's {key}: {given}")
    say(f"For their report, run: ciaogiro report --scripted --db {shlex.quote(str(db))}")


def translate(
    language: Annotated[str, Argument(metavar="LANGUAGE", help="A code, such as fr or pt-BR.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .po file. Its translations are kept.")],
) -> None:
    """Write all that a participant reads to a .po file, for you to translate.

    Example: ciaogiro study translate fr --out fr.po
    """
    from ...play.common._catalogues import language_code, write_catalogue

    write_catalogue(language_code(language), expanded(out))
    say(f"Fill in {out}, and give it as `translations` in the study's file.")


def preview(
    study: hosting.StudyFile,
    host: hosting.Address = "127.0.0.1",
    port: hosting.Port = 0,
    terminal: hosting.Terminal = False,
) -> None:
    """Go through a study yourself, as its participants will. It locks nothing, and keeps nothing.

    Example: ciaogiro study preview study.toml
    """
    from ...play.hosts._study import StudyHost
    from ...play.study._design import Study
    from ...play.study._file import StudySettings

    settings = StudySettings.read(study)

    def announce(link: str) -> None:
        people = settings.table.people if settings.table else 1
        for number in range(1, people + 1):
            has_id = settings.require_id or people > 1
            query = f"?{settings.id_parameter}=preview-{number}" if has_id else ""
            say(f"Play at {link}{query}")
        sys.stdout.flush()
        if people > 1:
            tell("To fill a table, open each link in a window of its own.")
        tell("Ctrl+C stops the server.")

    tell("This is a preview. Its games and answers are thrown away when it stops.")
    with tempfile.TemporaryDirectory() as folder:
        options = Path(folder, "preview.db"), host, port, None, terminal, None, None, False
        hosting.run_host(StudyHost, lambda: Study.read(study), *options, announce, is_kept=False)


def serve(
    study: hosting.StudyFile,
    db: hosting.Db = hosting.DEFAULT_DB,
    host: hosting.Address = "127.0.0.1",
    port: hosting.Port = 8000,
    joins_per_minute: hosting.JoinsPerMinute = None,
    terminal: hosting.Terminal = False,
    name: hosting.Name = None,
    games: hosting.Games = None,
    review: hosting.Review = False,
) -> None:
    """Run a study for people, in their browsers or in this terminal.

    Example: ciaogiro study serve study.toml --db study.db
    """
    from ...play.hosts._study import StudyHost
    from ...play.study._design import Study

    options = db, host, port, joins_per_minute, terminal, name, games, review
    hosting.run_host(StudyHost, lambda: Study.read(study), *options)
