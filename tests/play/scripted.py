"""Playing scripted games straight into a database."""

import random

from ciaogiro.bots._loading import bot_for
from ciaogiro.envs._registry import configure
from ciaogiro.play.sessions._session import BotMemories, Session
from ciaogiro.play.store._opponent import Opponent
from ciaogiro.play.store._store import Store


def play_scripted(
    path,
    nickname="scripted",
    *,
    game=None,
    player="random",
    opponent="heuristic",
    games=2,
    leave_after=None,
    seconds_allowed=0,
    practice=False,
    study=None,
    recruiting_id=None,
    seed=0,
):
    """The bot `player` takes each seat in turn. The same nickname is the same participant.

    With `leave_after`, it leaves each game after so many moves of its own: such a game is
    abandoned, or in progress if there are `seconds_allowed`.
    """
    game = game or configure("ciao_ciao")
    rng, script = random.Random(f"{nickname} {seed}"), bot_for(player, game)
    rival = Opponent.load(str(opponent), game)
    with Store(path) as store, store.writing():
        if study:
            store.add_study(study, {})
        entry = {"study": study, "consent": "A script agrees.", "completion_code": "SCRIPT"}
        person = store.participant(nickname, study) or store.add_participant(
            nickname, nickname, recruiting_id, **(entry if study else {})
        )
        for number in range(games):
            session, memory = (
                Session.begin(game, rng),
                BotMemories([rival] * game.num_players, [0], 60),
            )
            play, seat, made = session.play, number % game.num_players, 0
            session.let_bots_answer(seat, memory, rng)
            while not play.over and made != leave_after:
                probabilities = script.probabilities(
                    play.observation(seat)[None], play.mask(seat)[None]
                )[0]
                session.move(rng.choices(range(len(probabilities)), probabilities)[0], 1.0, rng)
                session.let_bots_answer(seat, memory, rng)
                made += 1
            store_game(store, {seat: person.id}, rival, session, seconds_allowed, practice)


def store_game(store, people, opponent, session, seconds_allowed=0, practice=False, block=None):
    """Store a session as it stands. `people` gives the participant in each person's seat."""
    bot = store.add_opponent(opponent)
    seats = [None if seat in people else bot for seat in range(opponent.game.num_players)]
    table = store.add_table(bot, seats, 60 if len(people) > 1 else None)
    for seat, participant in people.items():
        store.add_place(table, seat, participant, practice, block)
    store.add_moves(table, 0, (session.dice, session.moves), session.results(), seconds_allowed)
    return table
