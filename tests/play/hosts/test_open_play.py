import random

import pytest

from ciaogiro.envs import make
from ciaogiro.play.common._refusal import Refusal
from ciaogiro.play.hosts._open_play import OpenPlayHost
from ciaogiro.play.sessions._session import ENTROPY
from ciaogiro.play.store._store import Store
from tests.play.reporting import read_games
from tests.play.serving import hosting, opponents, play_on
from tests.play.sessions.steps import begin

TABLES = [("ciao_ciao", n) for n in (2, 3, 4)]
TABLES += [(game, n) for game in ("giro", "giro_tactics") for n in range(2, 7)]


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_stored_game_replays_in_the_environment_to_what_the_player_saw(database, game, players):
    with hosting(database, opponents(game, players)) as host:
        shown = play_on(host, "key", begin(host))
    [stored] = read_games(database)
    record, env = stored.record, make(game, players)
    env.reset(options={"dice": record.dice})
    for move in record.moves:
        assert env.agent_selection == f"player_{move.seat}"
        if move.seat == record.seat:
            assert move.probabilities is None and move.seconds >= 0
        else:
            seen = env.observe(env.agent_selection)
            weights = record.bots[move.seat].probabilities(
                [seen["observation"]], [seen["action_mask"]]
            )
            assert move.probabilities == pytest.approx(weights[0])
        env.step(move.action)
    agent = f"player_{record.seat}"
    assert shown.view == env.unwrapped.view(agent)
    assert shown.status == stored.status == "finished"
    assert shown.reward == stored.reward == pytest.approx(env.rewards[agent])


class Loaded:
    """Puts the player in seat 1, rolls the given faces, and has a bot take its last action."""

    def __init__(self, faces):
        self.faces = iter(faces)

    def randrange(self, seats):
        return 1

    def choice(self, faces):
        return next(self.faces)

    def choices(self, legal, weights):
        return legal[-1:]


@pytest.mark.parametrize(
    ("game", "one", "other"),
    [
        ("ciao_ciao", [1], [0]),
        # The rival keeps a 5 or a 6, and plays 1 and 2 either way.
        ("giro_tactics", [5, 3, 1, 2, 4, 4], [6, 3, 1, 2, 4, 4]),
    ],
)
def test_a_rivals_hidden_die_changes_nothing_that_is_sent(tmp_path, game, one, other):
    def sent(faces):
        with Store(tmp_path / f"{faces[0]}.db", clock=lambda: 0) as store:
            host = OpenPlayHost(store, opponents(game), Loaded(faces))
            return begin(host), host.look("key", 1), host.me("key")

    assert sent(one) == sent(other)
    assert len(sent(one)[0].view["history"]) == 1


def test_peoples_dice_come_from_the_systems_entropy(tmp_path):
    assert isinstance(ENTROPY, random.SystemRandom)
    dice = set()
    for name in "ab":
        random.seed(0)
        with Store(tmp_path / name) as store:
            host = OpenPlayHost(store, opponents("giro", 6))
            play_on(host, "key", begin(host))
        dice.add(read_games(tmp_path / name)[0].record.dice)
    assert len(dice) == 2


def test_each_choice_of_dice_leads_where_it_was_said_to(database):
    with hosting(database, opponents("giro_tactics", 3)) as host:
        shown = begin(host)
        while shown.legal:
            choice, step = shown.legal[-1], shown.step
            shown = host.move("key", 1, step, choice["action"], None)
            assert choice["leads_to"].items() <= shown.view["history"][step].items()


def test_a_restart_resumes_the_game_and_starts_no_other(database):
    with hosting(database, opponents()) as host:
        before = play_on(host, "key", begin(host), moves=3)
    with hosting(database, opponents(), seed=1) as host:
        assert host.look("key", 1) == before
        assert begin(host) == before.model_copy(update={"resumed": True})
        assert play_on(host, "key", before).status == "finished"


def test_a_move_sent_twice_is_played_once(database):
    with hosting(database, opponents("giro")) as host:
        step = begin(host).step
        after = host.move("key", 1, step, 0, None)
        with pytest.raises(Refusal, match="moved on"):
            host.move("key", 1, step, 0, None)
        assert host.look("key", 1) == after


def test_a_move_is_committed_by_the_time_that_it_is_answered(database):
    with hosting(database, opponents()) as host:
        shown = play_on(host, "key", begin(host), moves=1)
        assert len(read_games(database)[0].record.moves) == shown.step


@pytest.mark.parametrize(("claimed", "kept"), [(2.5, 2.5), (99, 7), (None, 7)])
def test_thinking_time_is_believed_up_to_the_time_that_passed(database, claimed, kept):
    now = [1000]
    with hosting(database, opponents("giro"), clock=lambda: now[0]) as host:
        step = begin(host).step
        now[0] += 7
        host.move("key", 1, step, 0, claimed)
    assert read_games(database)[0].record.moves[step].seconds == kept


def test_a_game_given_up_is_kept_as_abandoned(database):
    with hosting(database, opponents()) as host:
        begin(host)
        host.abandon("key", 1)
        assert begin(host).number == 2
    assert [game.status for game in read_games(database)] == ["abandoned", "in progress"]


def test_past_games_are_all_listed_and_a_race_called_off_is_not_lost(database):
    with hosting(database, opponents("giro", bots=["random"], max_turns=2)) as host:
        for _ in range(11):
            play_on(host, "key", begin(host))
        host.abandon("key", begin(host).number)
        games = host.me("key").games
        assert host.offer().opponents[0].about is None
    assert [game.outcome for game in games] == ["called off"] * 11 + ["abandoned"]
    assert (games[0].title, games[0].opponent) == ("Giro d'Italia", "random")


def test_a_past_race_for_money_has_its_amount(database):
    with hosting(database, opponents("giro", reward="money")) as host:
        reward = play_on(host, "key", begin(host)).reward
        host.abandon("key", begin(host).number)
        assert [game.money for game in host.me("key").games] == [reward, None]


@pytest.mark.parametrize(("crosses", "least", "most"), [(0, 0, 0), (8, 0.55, 0.8)])
def test_the_die_that_is_rolled_has_this_tables_crosses(database, crosses, least, most):
    with hosting(database, opponents(bots=["random"], crosses=crosses)) as host:
        for _ in range(8):
            assert play_on(host, "key", begin(host)).settings["crosses"] == crosses
    dice = [face for game in read_games(database) for face in game.record.dice]
    assert least <= dice.count(0) / len(dice) <= most
