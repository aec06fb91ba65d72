"""`hf:`, with tiny models of random weights."""

import copy
import json

import numpy as np
import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

from ciaogiro.bots import load_bot
from ciaogiro.envs import InputError
from tests.bots.made import situations
from tests.evaluation.test_bluffing import SETTINGS
from tests.libraries.language.conftest import SMALL, save_tiny

ASKED = [rows[::20] for rows in situations(**SMALL)]


def one_at_a_time(folder, bot):
    """Each answer's likelihood, from a pass of its own over the whole prompt."""
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    logs = np.full(ASKED[1].shape, -np.inf)
    for row, prompt in enumerate(bot.prompts(*ASKED)):
        start = tokenizer.encode(prompt + ("<end>" if tokenizer.chat_template else "\nAnswer:\n"))
        for action in np.flatnonzero(ASKED[1][row]):
            answer = tokenizer.encode(bot.game.action_names[action])
            labels = torch.tensor([[-100] * len(start) + answer])
            loss = model(torch.tensor([start + answer]), labels=labels).loss
            logs[row, action] = -loss.item() * len(answer)
    return torch.tensor(logs).softmax(1).numpy()


@pytest.mark.parametrize(
    ("family", "config", "has_template"),
    [
        ("Llama", {}, True),
        ("Llama", {}, False),
        ("Mistral", {"sliding_window": 12}, True),
        ("Lfm2", {"layer_types": ["conv", "full_attention"]}, True),
    ],
)
def test_batches_give_each_answers_likelihood(tmp_path, tokenizer, family, config, has_template):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template = tokenizer.chat_template if has_template else None
    kind = [getattr(transformers, family + part) for part in ("Config", "ForCausalLM")]
    save_tiny(tmp_path, tokenizer, kind=kind, initializer_range=0.2, **config)
    bot = load_bot(f"hf:{tmp_path}", **SMALL)
    found = bot.probabilities(*ASKED)
    np.testing.assert_allclose(found, one_at_a_time(tmp_path, bot), rtol=1e-3, atol=1e-12)
    assert bot.player.tokens > bot.player.calls == len(np.unique(ASKED[0], axis=0))


def test_a_repeat_makes_no_call_until_the_model_is_trained_again(tmp_path, tokenizer, ciaogiro):
    def evaluate():
        return json.loads(
            ciaogiro("eval", f"hf:{tmp_path}", *SETTINGS, "--games", 20, "--json").out
        )

    save_tiny(tmp_path, tokenizer)
    first, again = evaluate(), evaluate()
    save_tiny(tmp_path, tokenizer, seed=1)
    retrained = evaluate()
    calls = [result["language_models"][0]["calls"] for result in (first, again, retrained)]
    assert calls[0] == calls[2] > calls[1] == 0
    assert 0 < first["exploitability"] == again["exploitability"] != retrained["exploitability"]


def test_a_folder_with_no_model_and_a_prompt_too_long_are_refused(tmp_path, tokenizer):
    with pytest.raises(InputError, match="is no causal language model"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)
    save_tiny(tmp_path, tokenizer, max_position_embeddings=8)
    with pytest.raises(InputError, match="reads 8 tokens"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)
