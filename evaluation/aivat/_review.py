"""Going over a finished game: the player's chances, and what each decision cost."""

from collections.abc import Mapping

from ciaogiro._language import N_, _

from ...bots._bot import Bot
from ...envs._game import AnyGame, Json
from ...envs._state import win_reward
from ..records._record import GameRecord
from ..records._replay import replay
from ._estimator import ValueSource, estimator_of

_FREE = 0.0005  # A smaller cost would be shown as 0.0%.
_LEAST_MARKED = 0.005
_MARKS = 3


def review(record: GameRecord, as_played: Mapping[int, Bot] | None = None) -> Json:
    """A game as the player could judge it, never by a hidden die, as JSON data.

    The first call for a bot takes some seconds. Later ones with the same `Bot` object are quick.

    Args:
        as_played: By the number of an agent's move, a plain bot that plays as the agent did just
            then. The player's choice in that turn is judged against it.

    Returns:
        available: False for an unfinished game, or settings for which there are no values.
            The lists are then empty.
        estimated: Whether the chances are estimates, and not exact.
        note: For the player: what the chances mean, or why there are none.
        chances: The chance of winning with best play from there on, from 0 to 1, where a shared
            win counts as its share. `chances[0]` is at the start, and `chances[i + 1]` after
            `history[i]`.
        decisions: One for each of the player's moves that had an alternative, in order:
            move: Its index in the history.
            dice: What the player held: the own die when announcing (0 is a cross), the hand
                in `giro_tactics`, and nothing when answering a claim.
            action: The name of the action taken.
            options: The chance of winning after each legal action, by name.
            cost: The best of those chances less the one taken. Against a bot near equilibrium
                it is often 0.
            better: The name of the best action, or None where `cost` is 0.
        costliest: The `move` of up to three decisions that cost half a point in a hundred or
            more, the worst first.
    """
    game, replayed = record.game, replay(record)
    estimator = estimator_of(record) if replayed.end.over else "the game is not over"
    if isinstance(estimator, str):
        note = f"There is no review: {estimator}."
        lists = {"chances": [], "decisions": [], "costliest": []}
        return {"available": False, "estimated": False, "note": note, **lists}
    values, action_values = estimator.values_in(replayed, as_played or {})
    decisions = []
    for move, by_action in action_values.items():
        if len(by_action) > 1:
            dice = estimator.held_dice(game.view(replayed.states[move], record.seat))
            taken = record.moves[move].action
            decisions.append({"move": move, "dice": dice, **_verdict(game, by_action, taken)})
    worst = sorted(decisions, key=lambda decision: -decision["cost"])[:_MARKS]
    result = win_reward(replayed.end.state, game.rules, record.seat)
    return {
        "available": True,
        "estimated": estimator.source.is_estimate,
        "note": _note(game, estimator.source, bool(as_played) and estimator.heeds_as_played),
        "chances": [_win_share(game, value) for value in (*values, result)],
        "decisions": decisions,
        "costliest": [decision["move"] for decision in worst if decision["cost"] >= _LEAST_MARKED],
    }


def _win_share(game: AnyGame, value: float) -> float:
    loss, win = game.win_bounds
    return min(max(float(value - loss) / (win - loss), 0.0), 1.0)


def _verdict(game: AnyGame, by_action: dict[int, float], taken: int) -> Json:
    options = {game.action_names[a]: _win_share(game, value) for a, value in by_action.items()}
    action, best = game.action_names[taken], max(options, key=options.__getitem__)
    cost = options[best] - options[action]
    verdict = {"cost": cost, "better": best} if cost >= _FREE else {"cost": 0.0, "better": None}
    return {"action": action, "options": options, **verdict}


def _note(game: AnyGame, source: ValueSource, as_played: bool) -> str:
    chance = _("An estimate of your chance") if source.is_estimate else _("Your chance")
    draw = _("A draw counts half.")
    if game.num_players > 2:
        draw = _("A shared win counts as your share.")
    if not game.has_choices:
        return f"{_('{chance} of winning. This game has no choices.', chance=chance)} {draw}"
    meaning = N_(
        "{chance} of winning with best play from there on against a strong player, who stands in "
        "for your opponent, judged only on what you could see."
    )
    if game.num_players > 2:
        meaning = N_(
            "{chance} of winning with strong play by everyone after this turn, judged only on what "
            "you could see."
        )
    elif source.knows_bot:
        meaning = N_(
            "{chance} of winning with best play from there on against this bot, judged only on "
            "what you could see."
        )
    sentences = [_(meaning, chance=chance), draw]
    if game.pays_money:
        sentences.append(_("Antes are left out."))
    if as_played:
        sentences.append(_("Each choice is judged against how the bot really played that turn."))
    if source.is_estimate:
        sentences.append(_("Small differences may be the estimate's error."))
    return " ".join(sentences)
