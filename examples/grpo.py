"""Fine-tune a language model with TRL's GRPO, against the bot `heuristic`.

python examples/grpo.py [MODEL [STEPS [LEARNING_RATE]]]

A reply's reward is its move's exact action value. That depends on how the model plays afterwards,
so the values are worked out again in each round. It needs `pip install ".[llm]" trl`.
"""

import sys
from typing import Any

import numpy as np
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from ciaogiro.bots import load_bot
from ciaogiro.envs import read_reply
from ciaogiro.solvers import decisions

SMALL: dict[str, Any] = {"planks": 4, "pawns": 2, "pawns_to_win": 1}
ROUNDS = 2


def reward(completions: list, legal: list, values: list, **_: object) -> list[float | None]:
    """An invalid reply is paid as a loss, which is no better than any move."""
    rewards = []
    for completion, answers, of_each in zip(completions, legal, values, strict=True):
        answer = read_reply(completion[0]["content"], answers)
        rewards.append(of_each[answers.index(answer)] if answer else -1.0)
    return rewards


def measure(model: str, count: int) -> Dataset:
    """Print the match's exact value, and draw so many decisions as the match meets them."""
    bot: Any = load_bot(f"hf:{model}", **SMALL)
    game = decisions("ciao_ciao", bot=bot, against="heuristic", **SMALL)
    print(f"Exact value of the match: {game.value:+.3f}")
    rows = np.random.default_rng(0).choice(len(game), count, p=game.reach / game.reach.sum())
    masks, names = game.action_mask[rows] > 0, np.array(bot.game.action_names)
    prompts = bot.prompts(game.observation[rows], masks)
    return Dataset.from_list(
        [
            {
                "prompt": [{"role": "user", "content": prompt}],
                "legal": names[mask].tolist(),
                "values": values[mask].tolist(),
            }
            for prompt, mask, values in zip(prompts, masks, game.action_values[rows], strict=True)
        ]
    )


def main(
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct", steps: str = "100", rate: str = "1e-5"
) -> None:
    data = measure(model, 4 * int(steps))
    for number in range(1, ROUNDS + 1):
        folder = f"runs/grpo/round_{number}"
        config = GRPOConfig(
            folder,
            max_steps=int(steps),
            learning_rate=float(rate),
            num_generations=8,
            per_device_train_batch_size=32,
            max_completion_length=6,
            bf16=False,
            gradient_checkpointing=False,
            logging_strategy="no",
            save_strategy="no",
            seed=number,
        )
        network = AutoModelForCausalLM.from_pretrained(model, dtype="float32")
        tokenizer = AutoTokenizer.from_pretrained(model, padding_side="left")
        trainer = GRPOTrainer(network, reward, config, data, processing_class=tokenizer)
        trainer.train()
        trainer.save_model(folder)
        model = folder
        data = measure(model, 4 * int(steps))


if __name__ == "__main__":
    main(*sys.argv[1:])
