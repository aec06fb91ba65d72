"""Agents against people: what they remember, and for whom."""

import numpy as np
import pytest

from ciaogiro.play.sessions._menu import every_table
from tests.play.reporting import read_games
from tests.play.serving import SHORT, hosting, opponents, play_on, take_part
from tests.play.sessions.steps import among_friends, play_together

# Its first legal action is the likelier the more it has decided, so its moves tell its count.
COUNTER = """
    import numpy as np

    class Counter:
        history = 3
        shown = []

        def initial_state(self, count):
            return np.zeros((count, 1))

        def step(self, observations, masks, state):
            self.shown.append(observations[0].copy())
            weights = masks.astype(float)
            weights[np.arange(len(weights)), masks.argmax(1)] += state[:, 0] / 100
            return weights / weights.sum(1, keepdims=True), state + 1

    agent = Counter()
"""


@pytest.fixture
def counter(bot_module):
    bot_module("my_agent", COUNTER)
    return lambda players=2: opponents(players=players, bots=["my_agent:agent", "random"], **SHORT)


def counts(games, places=1):
    """The agent's count at each of its moves, so many places after the person."""
    found = []
    for record in (game.record for game in games):
        for move in record.moves:
            if move.seat == (record.seat + places) % record.game.num_players:
                first, second, *_ = filter(None, move.probabilities)
                found.append(round(100 * (first / second - 1)))
    return found


@pytest.mark.parametrize("restarts", [False, True])
def test_each_seat_remembers_one_persons_games_against_it(database, counter, restarts):
    def play(host, key, choice, moves):
        host.join(key, key)
        play_on(host, key, host.start(key, host.opponents[choice]), moves)

    turns = [("Ann", 0, None), ("Ben", 0, 2), ("Ann", 1, None), ("Ann", 0, 1), ("Ben", 0, None)]
    turns += [("Ann", 0, None), ("Ben", 0, None), ("Ann", 0, None)]
    for seed, stretch in enumerate([[turn] for turn in turns] if restarts else [turns]):
        with hosting(database, counter(3), seed) as host:
            for turn in stretch:
                play(host, *turn)
    games = [game for game in read_games(database) if game.opponent != "random"]
    assert len({game.record.seat for game in games}) > 1
    for name in ("Ann", "Ben"):
        for places in (1, 2):
            found = counts([game for game in games if game.nickname == name], places)
            assert len(found) > 5 and found == list(range(len(found)))


def test_the_last_games_turns_are_in_the_history_also_after_a_restart(tmp_path, counter):
    def first_sights(database, restarts):
        import my_agent

        sights = []
        with hosting(database, counter()) as host:
            host.join("key", "scripted")
            for number in range(4):
                with hosting(database, counter()) as fresh:
                    now = fresh if restarts else host
                    now._rng.seed(number)
                    before = len(my_agent.agent.shown)
                    play_on(now, "key", now.start("key", now.opponents[0]))
                made = len(counts(read_games(database)[-1:]))
                sights.append(my_agent.agent.shown[before:][-made])
        return np.array(sights)[:, host.opponents[0].game.observation_size :]

    unbroken, restarted = (
        first_sights(tmp_path / "a.db", False),
        first_sights(tmp_path / "b.db", True),
    )
    assert (unbroken == restarted).all()
    oldest_turns = unbroken.reshape(4, 3, -1)[:, 2]
    assert oldest_turns.any(axis=1).tolist() == [False, True, True, True]


def test_at_a_shared_table_an_agent_starts_afresh_and_takes_nothing_away(database, counter, clock):
    with hosting(database, offer := counter(3), clock=clock) as host:
        for key in ("Ann", "Ben"):
            host.join(key, key)
            play_on(host, key, host.start(key, offer[0]))
        among_friends(host, ["Ann", "Ben"], ["you", offer[0], "friend"])
        play_together(host, clock, ["Ann", "Ben"], 2)
        play_on(host, "Ann", host.start("Ann", offer[0]))
    first, shared, third = (game for game in read_games(database) if game.nickname == "Ann")
    for found in (counts([shared]), counts([first, third])):
        assert found == list(range(len(found)))


def test_the_crowd_is_one_member_for_each_person_across_restarts(database, study):
    def member(seed, key):
        with hosting(database, study(bots=["crowd"]), seed) as host:
            take_part(host, key)
            with host._store.reading():
                places = host._store.places(host._store.participant(key, "Scripted").id)
            seatings = [host.tables.memory_before(place).seating for place in places]
            [name] = {one.names(0)[1 - p.seat] for one, p in zip(seatings, places, strict=True)}
            return name

    assert member(0, "Ann") == member(1, "Ann") != member(2, "Ben")


def test_adaptive_is_on_the_menu_and_its_review_says_what_it_noticed(database):
    menu = every_table([], "ciao_ciao", None, None, {})
    [adaptive] = [one for one in menu if one.name == "adaptive"]

    def review(key, answer, games):
        with hosting(database, [adaptive]) as host:
            host.join(key, key)
            for _ in range(games):
                game = host.start(key, adaptive)
                while legal := [one["action"] for one in game.legal]:
                    game = host.move(key, game.number, game.step, answer if answer in legal else 0)
            return host.review(key, 2).noticed

    doubter = review("doubter", 5, games=3)
    assert "challenged nearly all" in doubter[0] and review("doubter", 5, games=0) == doubter
    assert "challenged hardly any" in review("believer", 4, games=2)[0]
