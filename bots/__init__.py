"""Everything that plays, behind one interface."""

from typing import Any

from ciaogiro._errors import InputError
from ciaogiro._files import StrPath

from ._agent import Agent
from ._bot import Bot
from ._loading import BotSource, bot_for, game_of, history_of, is_network
from .language._player import TextPlayer
from .networks._checkpoint import Checkpoint
from .networks._perceptron import perceptron_of

__all__ = ["Agent", "Bot", "TextPlayer", "load_bot", "save_bot"]


def load_bot(
    bot: BotSource,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    *,
    history: int | None = None,
    **settings: Any,
) -> Bot:
    """Get a bot. One that was trained for another game, table size or settings is refused.

    Args:
        bot: A name that `ciaogiro bots` lists, such as `random`, `heuristic` or `best`; a
            checkpoint, its bytes or a run's folder; a PyTorch module from observations to logits;
            an `Agent`; a function from observations and masks to probabilities, or any object with
            such a `probabilities` method; a `TextPlayer`; the `module:name` of any of those
            objects; or a language model as `hf:MODEL` or `chat:MODEL@URL`.
        game: With `rules` and `settings`, as for `make`. Without it, a checkpoint plays the game
            and the settings that it was trained on, and anything else plays `ciao_ciao`.
        num_players: By default the checkpoint's, or else 2.
        history: How many finished turns a module, agent or function is shown. By default its
            attribute `history`, or else 0.

    Example:
        action = load_bot("best", "ciao_ciao", 3).act(env.last()[0])
    """
    return bot_for(bot, game_of(bot, game, num_players, rules, settings), history)


def save_bot(
    module: Any,
    path: StrPath,
    game: str | None = None,
    num_players: int | None = None,
    rules: StrPath | None = None,
    *,
    history: int | None = None,
    activation: str | None = None,
    **settings: Any,
) -> None:
    """Write a network as one checkpoint, which plays without torch or the module's code.

    Anything but a plain perceptron is stored as an ONNX graph, and needs the extra `onnx`. The
    file is written only if it gives the module's probabilities on real observations.

    Args:
        module: A PyTorch module from observations to logits. If it has `initial_state(count)` it
            is recurrent, and maps observations and a state to logits and the next state. Or a
            perceptron's `(weight, bias)` for each layer, as arrays of any library, with a weight
            shaped [outputs, inputs].
        activation: What stands between those layers: `relu`, the default, `tanh`, `silu`, `elu`
            or `leaky_relu`.
        path: The file to write. The other arguments are those of `load_bot`.

    Example:
        save_bot(torch.nn.Linear(82, 6), "mine.safetensors", game="ciao_ciao")
    """
    is_plain = isinstance(module, list | tuple)
    if not (is_plain or is_network(module)):
        raise InputError(
            "save_bot takes a torch.nn.Module from observations to logits, or a list of "
            f"(weight, bias), not {module!r:.60}"
        )
    if activation is not None and not is_plain:
        raise InputError("activation is for a list of (weight, bias): a module has its own")
    played = game_of("random", game, num_players, rules, settings)  # A network knows no game.
    turns = history_of(module, played, history)
    try:
        if is_plain:
            network = perceptron_of(module, activation or "relu")
        else:
            from .networks._torch_module import network_of

            network = network_of(module, played, turns)
    except InputError as error:
        raise type(error)(f"{path} was not written: {error}") from error.__cause__
    Checkpoint(played, "policy", network, history=turns).save(path)
