"""People against bots. The commands `play`, `study` and `report` run it, and this reads it."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath

if TYPE_CHECKING:
    from .report._frames import Frames

__all__ = ["load_results"]


def load_results(
    db: StrPath,
    study: str | None = None,
    *,
    ids: bool = False,
    exclude: str | int | Iterable[str | int] = (),
    ignore_rules: bool = False,
    scripted: bool = False,
) -> "Frames":
    """A study as the pandas frames `participants`, `games`, `decisions`, `answers` and `codebook`.

    It only reads the database, so it can run while people play. Practice games and excluded
    participants have rows too, and are marked in the columns `practice` and `excluded`.

    Args:
        study: Its name, where the database holds several. Open play is `""`, which is the default
            where there is no study.
        ids: Whether to add recruiting ids and link parameters, and to keep nicknames.
        exclude: Recruiting ids or participant numbers to mark as excluded, as for `report`.
        ignore_rules: Whether to mark only those and the screened out, whatever the study's rules.
        scripted: Whether to read the rehearsal. If nobody else has joined, it is read anyway.

    Example:
        decisions = load_results("study.db").decisions
        counted = decisions[~decisions.practice & decisions.excluded.isna()]
        counted.groupby(["bot", "participant"]).bluff_by_choice.mean()
    """
    # These load pandas and the scores' code, for which a server should not wait.
    from .report._frames import frames
    from .report._report import read_report
    from .store._store import Store

    named = [str(one) for one in ([exclude] if isinstance(exclude, str | int) else exclude)]
    now = time.time()  # No game may run out of time between one frame and the next.
    with Store(db, write=False, create=False, clock=lambda: now) as store, store.reading():
        names = store.studies()
        if study is None and len(names) > 1:
            raise InputError(f"{db} holds several studies. Give one as study=: {', '.join(names)}.")
        if study and study not in names:
            raise InputError(f"{db}: {unknown('study', study, names)}")
        chosen = next(iter(names), "") if study is None else study
        report = read_report(store, lambda _: None, named, not ignore_rules, scripted, ids, chosen)
        return frames(report, store)
