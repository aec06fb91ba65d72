"""The figures of docs/results/language-models.md.

python benchmarks/language_models.py speed [MODEL]    `hf:` against one prompt at a time
python benchmarks/language_models.py coverage         how often the bracket holds a known truth
python benchmarks/language_models.py matches          the same for matches and leagues
"""

import sys
import tempfile
import time
from functools import cache
from typing import Any

import numpy as np

from ciaogiro.bots import TextPlayer, load_bot
from ciaogiro.evaluation import bluffing, exploitability, league
from ciaogiro.solvers import decisions

SMALL: dict[str, Any] = {"planks": 4, "pawns": 2, "pawns_to_win": 1}
WARM_UP, PROMPTS, ALONE = 12, 48, 6
TRIALS, MATCH_TRIALS = 40, 100


def speed(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    """The rival makes one pass a prompt, and computes only the last token's logits."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    game = decisions("ciao_ciao", **SMALL)
    rows = np.random.default_rng(0).permutation(len(game.observation))[: WARM_UP + PROMPTS]
    seen, masks = game.observation[rows], game.action_mask[rows]
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with tempfile.TemporaryDirectory() as folder:
        bot: Any = load_bot(TextPlayer(f"hf:{name}", cache=f"{folder}/calls.db"), **SMALL)
        bot.probabilities(seen[:1], masks[:1])  # These load the model and check its cached passes.
        bot.probabilities(seen[:WARM_UP], masks[:WARM_UP])
        start = time.process_time()
        bot.probabilities(seen, masks)
        batched = (time.process_time() - start) / PROMPTS
    start = time.process_time()
    for prompt in bot.prompts(seen[:ALONE], masks[:ALONE]):
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        with torch.no_grad():
            model(**inputs, logits_to_keep=1, use_cache=False)
    alone = (time.process_time() - start) / ALONE
    print(f"CPU seconds a prompt: {batched:.3f} with hf:, {alone:.3f} alone")
    print(f"{alone / batched:.1f} times as quick")


@cache
def cumulative_play(name: str) -> dict[str, Any]:
    game = decisions("ciao_ciao", **SMALL)
    asked = game.observation, game.action_mask
    in_words: Any = load_bot(TextPlayer(print), **SMALL)
    rows = zip(load_bot(name, **SMALL).probabilities(*asked), game.action_mask, strict=True)
    sums = (np.cumsum(row[mask > 0]) for row, mask in rows)
    return dict(zip(in_words.prompts(*asked), sums, strict=True))


def sampled(name: str, draws: int, seed: int) -> TextPlayer:
    """A known bot that shows only its draws, as a hosted model does."""
    sums, rng = cumulative_play(name), np.random.default_rng(seed)

    def ask(prompt: str, legal: list[str]) -> str:
        return legal[np.searchsorted(sums[prompt], rng.random() * sums[prompt][-1])]

    return TextPlayer(ask, samples=draws, max_calls=10**6, workers=1)


def coverage() -> None:
    print("| Player | Exact | Draws | Mean bracket | Holds it | Mean estimates |")
    for name in ("nash", "heuristic"):
        truth = exploitability(name, **SMALL)
        for draws in (8, 32):
            trials = [bluffing(sampled(name, draws, seed), **SMALL) for seed in range(TRIALS)]
            cells = [f"`{name}`", f"{abs(truth):.3f}", str(draws)]
            low, high = np.array([trial.bracket for trial in trials]).T
            holds = ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).sum()
            cells += [f"{low.mean():.2f} to {high.mean():.2f}", f"{holds} of {TRIALS}"]
            low, high = np.array([trial.estimates for trial in trials]).mean(axis=0)
            cells.append(f"{low:.2f} to {high:.2f}")
            print(f"| {' | '.join(cells)} |", flush=True)


def matches(name: str = "random", draws: str = "8", games: str = "4000") -> None:
    """A league of a sampled bot and `heuristic`, whose true figures follow from the exact value."""
    value = decisions("ciao_ciao", bot=name, against="heuristic", **SMALL).value
    truths = np.array([value, value, 200 * np.log10((1 + value) / (1 - value))])
    intervals = []
    for seed in range(1000, 1000 + MATCH_TRIALS):
        bots = [sampled(name, int(draws), seed), "heuristic"]
        result: Any = league(bots, games=int(games), seed=seed, **SMALL)
        match = result.table[0][1]
        intervals.append([match.interval, match.adjusted.interval, result.rating_intervals[0]])
    low, high = np.array(intervals).T
    for row, figure in enumerate(["mean reward", "adjusted", "rating"]):
        holds = ((low[row] <= truths[row]) & (truths[row] <= high[row])).sum()
        margin, error = (high - low)[row].mean() / 2, ((high + low)[row] / 2).std()
        print(f"{figure}: {holds} of {MATCH_TRIALS}, margin {margin:.3f}, spread {error:.3f}")


if __name__ == "__main__":
    {"speed": speed, "coverage": coverage, "matches": matches}[sys.argv[1]](*sys.argv[2:])
