"""The figures of docs/language-models.md.

python benchmarks/language_models.py speed [MODEL]    `hf:` against one prompt at a time
python benchmarks/language_models.py coverage         how often the bracket holds a known truth
"""

import sys
import tempfile
import time
from typing import Any

import numpy as np

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.evaluation import bluffing, exploitability
from ciaogiro.solvers import decisions

SMALL: dict[str, Any] = {"planks": 4, "pawns": 2, "pawns_to_win": 1}
PROMPTS, TRIALS = 24, 40


def speed(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    """The rival makes one pass a prompt, and computes only the last token's logits."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    game = decisions("ciao_ciao", **SMALL)
    rows = np.random.default_rng(0).permutation(len(game.observation))[: PROMPTS + 1]
    seen, masks = game.observation[rows], game.action_mask[rows]
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with tempfile.TemporaryDirectory() as folder:
        bot: Any = load_bot(TextPlayer(f"hf:{name}", cache=f"{folder}/calls.db"), **SMALL)
        bot.probabilities(seen[:1], masks[:1])  # It loads the model.
        start = time.process_time()
        bot.probabilities(seen[1:], masks[1:])
        batched = time.process_time() - start
    start = time.process_time()
    for prompt in bot.prompts(seen[1:], masks[1:]):
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        with torch.no_grad():
            model(**inputs, logits_to_keep=1, use_cache=False)
    alone = time.process_time() - start
    print(f"CPU seconds a prompt: {batched / PROMPTS:.3f} with hf:, {alone / PROMPTS:.3f} alone")
    print(f"{alone / batched:.1f} times as quick")


def sampled(name: str, draws: int, seed: int) -> TextPlayer:
    """A known bot that shows only its draws, as a hosted model does."""
    game, rng = decisions("ciao_ciao", **SMALL), np.random.default_rng(seed)
    asked = game.observation, game.action_mask
    in_words: Any = load_bot(TextPlayer(print), **SMALL)
    prompts = in_words.prompts(*asked)
    rows = zip(load_bot(name, **SMALL).probabilities(*asked), game.action_mask, strict=True)
    sums = {
        prompt: np.cumsum(row[mask > 0]) for prompt, (row, mask) in zip(prompts, rows, strict=True)
    }

    def ask(prompt: str, legal: list[str]) -> str:
        return legal[np.searchsorted(sums[prompt], rng.random() * sums[prompt][-1])]

    return TextPlayer(ask, samples=draws, max_calls=10**6, workers=1)


def coverage() -> None:
    print("| Player | Exact | Draws | Mean bracket | Holds it | With its intervals | Holds it |")
    for name in ("nash", "heuristic"):
        truth = exploitability(name, **SMALL)
        for draws in (8, 32):
            trials = [bluffing(sampled(name, draws, seed), **SMALL) for seed in range(TRIALS)]
            cells = [f"`{name}`", f"{abs(truth):.3f}", str(draws)]
            widest = [(t.intervals[0][0], t.intervals[1][1]) for t in trials if t.intervals]
            for ends in ([trial.bracket for trial in trials], widest):
                low, high = np.array(ends).T
                holds = ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).sum()
                cells += [f"{low.mean():.2f} to {high.mean():.2f}", f"{holds} of {TRIALS}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    {"speed": speed, "coverage": coverage}[sys.argv[1]](*sys.argv[2:])
