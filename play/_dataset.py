"""People's decisions in a database, as a dataset that does not say who they are."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath

from ..envs._game import AnyGame
from ..evaluation._match import Progress
from ..evaluation.records._dataset import Dataset, Rows, check_size
from ..evaluation.records._dataset_sources import check_recordable, rows_of
from .store._records import StoredGame
from .store._store import Store
from .study._exclusion_list import use_files_lists


def read_decisions(
    db: StrPath,
    is_wanted: Callable[[AnyGame], bool],
    study: str | None,
    scripted: bool,
    history: int,
    progress: Progress | None = None,
) -> Dataset:
    """The decisions in all games that count, which must all be of one game and set of rules."""
    parts, kinds, decisions = list[Rows](), Counter[AnyGame](), 0
    tables: dict[int, int] = {}
    players: dict[int, int] = {}
    with Store(db, write=False, create=False) as store, store.reading():
        for stored in _counted(store, study, scripted, progress):
            game = stored.record.game
            if not (game.has_choices and is_wanted(game)):
                continue
            kinds[game] += 1
            if len(kinds) == 1:
                check_recordable(game, history)
                table = tables.setdefault(stored.table, len(tables))
                player = players.setdefault(stored.participant, len(players))
                result = math.nan if stored.reward is None else stored.reward
                parts.append(rows_of(stored.record, history, table, player, result))
                decisions += len(parts[-1].action)
                check_size(decisions, game, history)
    if not kinds:
        who = "a scripted player" if scripted else "a person"
        raise InputError(
            f"{db} holds no decision by {who} in the games asked for. Practice games, excluded "
            "participants and games with no choices are left out, and a rehearsal needs --scripted."
        )
    if len(kinds) > 1:
        held = "; ".join(f"{n} of {_in_full(game, kinds)}" for game, n in kinds.most_common())
        raise InputError(
            f"a dataset is of one game, and {db} holds several: {held}. Choose with --study, or "
            "with --game, --players, --rules and --set."
        )
    return Dataset(
        next(iter(kinds)), history, "scripted" if scripted else "people", Rows.joined(parts)
    )


def _counted(
    store: Store, study: str | None, scripted: bool, progress: Progress | None
) -> Iterator[StoredGame]:
    if study is not None and study not in store.studies():
        raise unknown("study", study, store.studies())
    use_files_lists(store)
    excluded = {person for person, status in store.all_statuses().items() if status.excluded}
    return (
        game
        for game in store.games_of(scripted, progress)
        if study in (None, game.study)
        and not (game.practice or game.participant in excluded)
        and any(move.seat == game.record.seat for move in game.record.moves)
    )


def _in_full(game: AnyGame, others: Counter[AnyGame]) -> str:
    """The game, with the settings by which it differs from others of its name."""
    alike = [other.all_settings() for other in others if other.name == game.name]
    own = game.all_settings().items()
    differing = [f"{k}={v!s:.40}" for k, v in own if any(other[k] != v for other in alike)]
    return ", ".join([str(game), *differing])
