"""Prompts say all that a seat sees, and replies are read as models write them."""

import numpy as np
import pytest

from ciaogiro.envs import make_batch, read_reply
from ciaogiro.envs._prompts import Prompter
from ciaogiro.envs._registry import configure
from tests.envs.games import random_actions

ANSWERS = ["accept", "challenge"]
CLAIMS = [f"announce {n}" for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    "reply",
    [
        "challenge",
        " CHALLENGE.\n",
        "**Challenge**",
        "__challenge__",
        "```text\nchallenge\n```",
        "[challenge]",
        "I will go with [challenge] since to accept would lose",
        "I might accept.</think>So, I challenge.",
        "Answer:\nchallenge\nTo accept would lose.",
        "My decision is to challenge. It would be silly to accept.",
        "[accept] or [challenge]?\nAnswer: challenge",
        "\uff43\uff48\uff41\uff4c\uff4c\uff45\uff4e\uff47\uff45",
        '{"reason": "to accept would lose", "action": "challenge"}',
        "<think>accept? accept!</think>\n\nchallenge",
        "If I accept, they win.\n\n### Final answer\n\n*challenge*",
        "Accept or challenge? I'll challenge.",
        "1. accept\n2. challenge\n\n**Answer:** challenge",
        "Answer: accept. Wait, no. Final answer: challenge",
        r"To accept is bad. $\boxed{\text{challenge}}$",
        "They hope that I accept. <answer>challenge</answer>",
        "I don't believe it. Challenge!",
    ],
)
def test_a_reply_is_read_as_models_write_it(reply):
    assert read_reply(reply, ANSWERS) == "challenge"


@pytest.mark.parametrize(
    "reply",
    [
        "Announce 3",
        "announce three",
        "announce_3",
        "I rolled a 2. I announce a 3.",
        "As [1] shows, a bluff pays: [Announce 3]",
        "3.",
        "Announce: **3**",
        "3",
        "Answer: 3",
        "To announce 4 is greedy, and to announce 1 is slow.\nannounce 3",
    ],
)
def test_a_claim_is_read_as_models_write_it(reply):
    assert read_reply(reply, CLAIMS) == "announce 3"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with gambling.",
        "accept or challenge",
        "accept\nchallenge",
        "- accept\n- challenge",
        "Legal answers: accept, challenge",
        "Answer: accept or challenge",
        "I challenge. If I accept, they win.",
        "I will not challenge",
        "Don't challenge.",
        "Should I challenge?",
        "It is risky to accept, so I challenge.",
        "Challenge, because accepting loses.",
        "I don't believe you, challenge",
        "I announce 3 and hope that they don't challenge",
        "I rolled a 2, and I announce a 3.",
        "There is no reason to challenge.",
        "Challenging is best. To accept would be a mistake.",
        "Suppose I challenge. Then the other would",
        "The worst move is to challenge.",
        "What I must not do: challenge",
        "Opponent's move: announce 2",
        "If they lie, my answer is challenge.",
        "Either [accept] or [challenge].",
        "Answer: accept. Actually, I challenge.",
        "1. Accept: they advance.\n2. Challenge",
        "Options: accept; challenge",
        "~~accept~~",
        "See [1] for more.",
        "That is unacceptable.",
        "<think>I had better challenge",
        "<think>challenge</think>",
        "announce 5",
        "announce 12",
        "announce 1.5",
        "announce 1 or 2",
        "announce 1, 2, 3, 4",
        "I rolled a 3",
        "My options are these.\n1.",
    ],
)
def test_a_reply_with_no_legal_answer_or_several_is_never_guessed_at(reply):
    assert read_reply(reply, ANSWERS) is None and read_reply(reply, CLAIMS) is None


@pytest.mark.parametrize("filler", ["\n", " ", "[", "<", "so ", "answer ", '"', "1."])
def test_a_long_reply_is_read_and_one_past_the_limit_is_not(filler):
    """At this length, a reader whose time is quadratic would not finish."""
    assert read_reply(filler * 100_000 + "\nFinal answer: accept", ANSWERS) == "accept"
    assert read_reply(filler * 1_000_000 + "\nFinal answer: accept", ANSWERS) is None


@pytest.mark.parametrize(
    ("name", "players", "settings"),
    [
        ("ciao_ciao", 2, {"planks": 2}),
        ("ciao_ciao", 4, {"planks": 1, "pawns": 3}),
        ("giro", 3, {"reward": "money"}),
        ("giro_tactics", 3, {}),
    ],
)
@pytest.mark.parametrize("history", [0, 2])
def test_two_observations_never_share_a_prompt(name, players, settings, history):
    prompter = Prompter(configure(name, players, None, settings), history)
    batch = make_batch(name, 16, players, seed=0, history=history, **settings)
    step, rng, prompts = batch.reset(), np.random.default_rng(0), {}
    for _ in range(40):
        for seen, mask in zip(step.observation, step.action_mask, strict=True):
            prompts[seen.tobytes()] = prompter.question(seen, mask).prompt
        step = batch.step(random_actions(step, rng))
    assert len(set(prompts.values())) == len(prompts) > 200
