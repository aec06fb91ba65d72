"""One game as a spectator sees it, with the hidden dice and the bots' probabilities."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ciaogiro._errors import InputError, whole_number

from ..bots._bot import Bot
from ..bots._seating import Seating
from ..envs._game import AnyGame, Json
from ..envs._playthrough import Playthrough
from ..envs._state import GameState
from ..solvers._solver import Progress
from .records._record import GameRecord, Move
from .records._recorder import play_out
from .records._replay import replay

MAX_GIF_MOVES = 2000
_PANEL_HEIGHT = 190
_PIPS = {1: "4", 2: "08", 3: "048", 4: "0268", 5: "02468", 6: "023568"}  # On a grid of 3 by 3.


class Frame(NamedTuple):
    """One move. `legal` and `hidden` are from before it, and `view` is the public one after it.

    The view's history has the last event alone.
    """

    move: Move
    legal: list[int]
    hidden: list[list[int]]  # The faces that each seat held in secret.
    told: str  # What everyone saw.
    aside: str  # What only the spectator is told.
    view: Json


def record_game(bots: Sequence[Bot], seed: int, most_moves: int | None = None) -> GameRecord:
    """One game with a bot in each seat. It is left unfinished after `most_moves`."""
    rng, game = np.random.default_rng(whole_number("seed", seed, 0)), bots[0].game
    play, seating = Playthrough(game), Seating(game, bots, 1)
    seating.begin_series([0], [range(len(bots))], rng)
    moves_left = iter(range(most_moves or game.longest_game))

    def ask(games: NDArray[np.intp]) -> list[tuple[NDArray[Any], NDArray[Any], bool]]:
        return [] if next(moves_left, None) is None else [(games, seating.ask(play)[None], True)]

    [dice], [moves] = play_out([play], ask, rng)
    return GameRecord(game, 0, tuple(bots), tuple(dice), tuple(moves))


def frames(record: GameRecord, names: Sequence[str]) -> Iterator[Frame]:
    game, history = record.game, []
    plays = (Playthrough(game, state) for state in replay(record).states)
    for move, (before, after) in zip(record.moves, pairwise(plays), strict=True):
        event, told = game.event(before.state, move.action, after.state), ""
        if event is not None:
            history = [{"seat": move.seat, **event}]
            told = game.narrate(history[0], names)
        hidden = [_hidden_dice(game, before.state, seat) for seat in range(game.num_players)]
        aside = "" if event is None else game.words.aside(before.state, event)
        view = after.view(None) | {"history": history}
        yield Frame(move, before.legal_actions(), hidden, told, aside, view)


def _hidden_dice(game: AnyGame, state: GameState, seat: int) -> list[int]:
    public = game.view(state, None)
    own = [value for key, value in game.view(state, seat).items() if value != public[key]]
    return [int(face) for value in own for face in np.ravel(value)]


def as_text(record: GameRecord, names: Sequence[str]) -> Iterator[str]:
    """A paragraph for each move, with the board whenever it has changed."""
    game = record.game
    drawn = _board(game, Playthrough(game).view(None), names)
    yield drawn
    for number, frame in enumerate(frames(record, names), 1):
        move, lines = frame.move, [f"{number}. {frame.told} {frame.aside}".rstrip()]
        for name, faces in zip(names, frame.hidden, strict=True):
            if faces:
                lines.append(f"   {name} hid: {', '.join(str(face or 'cross') for face in faces)}")
        if (probabilities := move.probabilities) and len(frame.legal) > 1:
            shares = (f"{game.action_names[a]} {probabilities[a]:.0%}" for a in frame.legal)
            lines.append(f"   {names[move.seat]} drew from: {', '.join(shares)}")
        if (board := _board(game, frame.view, names)) != drawn:
            lines += ["", drawn := board]
        yield "\n".join(lines)
        if number == len(record.moves):
            is_over = frame.view["winners"] is not None
            yield game.caption(frame.view, names)[-1] if is_over else "The game was not finished."


def _board(game: AnyGame, view: Json, names: Sequence[str]) -> str:
    caption = "\n".join(game.caption(view, names))
    return game.text(view, names).removesuffix(caption).rstrip()


def as_gif(record: GameRecord, names: Sequence[str], seconds: float, progress: Progress) -> bytes:
    """A picture for each move: the public one, above what only the spectator sees."""
    from ._gif import gif_parts

    game, count = record.game, len(record.moves)
    if count > MAX_GIF_MOVES:
        raise InputError(
            f"a GIF may have {MAX_GIF_MOVES:,} moves, and this game has more. Watch it as text, or "
            "choose settings for a shorter game."
        )

    def pictures() -> Iterator[tuple[NDArray[np.uint8], float]]:
        for number, frame in enumerate(frames(record, names), 1):
            picture = np.concatenate([game.picture(frame.view, names), _panel(game, frame, names)])
            yield picture, seconds if number < count else 3 * seconds
            progress(number / count)

    return b"".join(gif_parts(pictures()))


def _panel(game: AnyGame, frame: Frame, names: Sequence[str]) -> NDArray[np.uint8]:
    from ..envs._canvas import SEAT_COLOURS, Canvas

    canvas, move = Canvas(_PANEL_HEIGHT, "#f6f1e4"), frame.move
    title = "Hidden at this move." if any(frame.hidden) else "Nothing is hidden."
    canvas.write(14, 20, f"{title} {frame.aside}", 17, anchor="lm")
    holders = [(seat, faces) for seat, faces in enumerate(frame.hidden) if faces]
    for number, (seat, faces) in enumerate(holders):
        x, y = 28 + 190 * (number // 3), 64 + 48 * (number % 3)
        canvas.token(x, y, 13, seat)
        for count, face in enumerate(faces):
            _die(canvas, x + 42 + 44 * count, y, face)
    if move.probabilities:
        canvas.write(440, 20, f"{names[move.seat]} drew from:", 17, anchor="lm")
        for row, action in enumerate(frame.legal):
            y, share = 56 + 32 * row, move.probabilities[action]
            colour = SEAT_COLOURS[move.seat] if action == move.action else "#cfc8b6"
            canvas.write(440, y, game.action_names[action], 15, anchor="lm")
            canvas.box(536, y - 10, 4 + 200 * share, 20, colour)
            canvas.write(546 + 200 * share, y, f"{share:.0%}", 15, anchor="lm")
    return canvas.finish([])[:_PANEL_HEIGHT]


def _die(canvas: Any, x: float, y: float, face: int) -> None:
    canvas.box(x - 19, y - 19, 38, 38, "white")
    for cell in map(int, _PIPS.get(face, "")):
        canvas.box(x - 13 + 10 * (cell % 3), y - 13 + 10 * (cell // 3), 6, 6, "black")
    for slope in (1, -1) if face == 0 else ():
        canvas.line([(x - 10, y - 10 * slope), (x + 10, y + 10 * slope)], "#c8372d", 4)
