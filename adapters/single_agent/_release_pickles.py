"""Versions 0.1.0 and 0.2.0 pickled a Gymnasium environment's parts. This makes data of them."""

from typing import Any

import numpy as np

from ...bots._seating import NOBODY
from ...envs._batch import saved_games
from ._compiled_loop import Learners
from ._opponents import Data


def as_today(stored: Data) -> Data:
    """An environment's attributes as its `__getstate__` gives them now."""
    old = vars(stored["_opposition"])
    stored = {name: value for name, value in stored.items() if name != "_table"}
    data = {"game": old["game"], "started": old["_started"], "warned": old["_warned"]}
    if "learners" in old:
        return stored | {"_opposition": data | _second(old)}
    pool, count = old["_pool"], len(old["seat"])
    added = {"_opponent": pool if pool[1:] else pool[0], "_seeded_by": stored.get("_np_random")}
    added |= {"_next_bots": None, "_limit": 0, "_steps": np.zeros(count, int)}
    return stored | added | {"_opposition": data | _first(old, stored["_ended"])}


def _second(old: Data) -> Data:
    games = vars(old["tables"])
    played: Data = {"history": games["turns"], "series": games["series"]}
    if "env" in games:
        played |= {"env": games["env"], "played": games["_played"]}
    else:
        played |= {"kept": games["tables"].history, "states": games["tables"].saved()}
    return {
        "games": played,
        "bots": old["_seating"].bots,
        "seat": old["fixed_seat"],
        "arrays": old["learners"]._asdict()
        | old["_seating"].arrays()
        | {"forfeits": old["forfeits"], "names": old["names"]},
    }


def _first(old: Data, ended: Any) -> Data:
    games, pool, seats = old["_tables"], old["_pool"], old["seat"]
    arrays: Data = {name: old.get(name, old.get(f"_{name}")) for name in Learners._fields}
    arrays["rewards"] = np.where(ended, 0, arrays["rewards"])  # They stayed after being reported.
    played: Data = {"history": 0, "series": 1}
    if hasattr(games, "env"):
        played |= {"env": games.env, "played": 0}
        arrays["dealt"] = False
    else:
        played |= {"kept": 0, "states": saved_games(games)}
    seated, names = old["_rivals"].copy(), np.empty(len(seats), object)
    for index, seat in enumerate(seats):
        names[index] = tuple(pool[bot].name for bot in np.roll(seated[index], -seat)[1:])
        seated[index, seat] = NOBODY
    arrays |= {"seated": seated, "names": names}
    return {"games": played, "bots": pool, "seat": old["_fixed_seat"], "arrays": arrays}
