"""Prompts stay the same to the letter: replies are cached by them, so a change makes users pay.

Release 0.3.0 wrote `prompts.txt`, by running this file.
"""

import hashlib
import random
from pathlib import Path

from ciaogiro.envs import make_text

EXPECTED = Path(__file__).with_name("prompts.txt")
CASES = [
    ("ciao_ciao", 2, {}),
    ("ciao_ciao", 2, {"planks": 4, "pawns": 2, "pawns_to_win": 1}),
    ("ciao_ciao", 2, {"planks": 1, "pawns": 1, "pawns_to_win": 1, "history": 1}),
    ("ciao_ciao", 3, {"history": 3, "instructions": "Be bold."}),
    ("ciao_ciao", 4, {"planks": 2, "pawns": 3, "history": 2}),
    ("giro", 2, {"history": 2}),
    ("giro", 4, {"reward": "money", "history": 1}),
    ("giro_tactics", 2, {}),
    ("giro_tactics", 3, {"history": 3}),
]


def prompts_of(game, players, options):
    """What every seat is shown throughout six games. The first ends in a forfeit."""
    env, rng = make_text(game, players, **options), random.Random(0)
    for seed in range(6):
        env.reset(seed=seed)
        for move, _ in enumerate(env.agent_iter()):
            yield from map(env.observe, env.agents)
            legal = env.last()[4]["legal"]
            if not legal:
                break
            env.step("?" if seed == 0 and move > 2 else legal[int(rng.random() * len(legal))])


def transcript():
    """For each case, the first prompt, the ends of some others, and a hash of them all."""
    lines = []
    for case in CASES:
        prompts = list(prompts_of(*case))
        digest = hashlib.sha256("\0".join(prompts).encode()).hexdigest()
        lines += [f"===== {case}: {len(prompts)} prompts, {digest}", prompts[0]]
        for prompt in prompts[:: -(len(prompts) // 5)]:
            lines += ["-----", prompt.rpartition("\n\n")[2]]
    return "\n".join(lines) + "\n"


def test_every_prompt_is_what_it_was_in_release_0_3_0():
    assert transcript().splitlines() == EXPECTED.read_text("utf-8").splitlines()


if __name__ == "__main__":
    EXPECTED.write_text(transcript(), "utf-8")
