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

SEEN, MASKS = situations(**SMALL)
ASKED = [rows[np.unique(SEEN, axis=0, return_index=True)[1][:8]] for rows in (SEEN, MASKS)]


def one_at_a_time(folder, bot, ending):
    """Each answer's likelihood, from a pass over the whole text for each of its spellings."""
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    found = np.zeros(ASKED[1].shape)
    for row, prompt in enumerate(bot.prompts(*ASKED)):
        start = len(tokenizer.encode((prompt + ending).rstrip(" ")))
        for action in np.flatnonzero(ASKED[1][row]):
            word = bot.game.action_names[action]
            forms = [word, word.capitalize(), word.upper()]
            if not ending[-1].isspace():
                forms += [f" {form}" for form in forms]
            for whole in {tuple(tokenizer.encode(prompt + ending + form)) for form in forms}:
                with torch.no_grad():
                    logs = model(torch.tensor([whole]), use_cache=False).logits[0].log_softmax(1)
                log = sum(logs[at - 1, whole[at]].item() for at in range(start, len(whole)))
                found[row, action] += np.exp(log)
    return found


def with_template(tokenizer, ending):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.chat_template = ending and "{{ messages[0].content }}{{ " + json.dumps(ending) + " }}"
    return tokenizer


JAMBA = {"attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 1, "num_experts_per_tok": 1}


@pytest.mark.parametrize(
    ("family", "config", "template", "ending"),
    [
        ("Llama", {}, "<end>", "<end>"),
        ("Llama", {}, None, "\nAnswer:\n"),
        ("Llama", {}, "<end>\n<think>\n", "<end>\n<think>\n\n</think>\n\n"),
        ("Llama", {}, "<end>\n<think></think>\n", "<end>\n<think></think>\n"),
        ("Mistral", {"sliding_window": 12}, "<end>\n", "<end>\n"),
        ("Lfm2", {"layer_types": ["conv", "full_attention"]}, "<end>\n", "<end>\n"),
        ("Mamba", {}, "<end>\n", "<end>\n"),
        ("Jamba", JAMBA | {"use_mamba_kernels": False}, "<end>\n", "<end>\n"),
    ],
)
def test_batches_give_each_answers_likelihood(
    tmp_path, tokenizer, family, config, template, ending
):
    kind = [getattr(transformers, family + part) for part in ("Config", "ForCausalLM")]
    tokenizer = with_template(tokenizer, template)
    save_tiny(tmp_path, tokenizer, kind=kind, initializer_range=0.2, **config)
    bot = load_bot(f"hf:{tmp_path}", **SMALL)
    found, expected = bot.probabilities(*ASKED), one_at_a_time(tmp_path, bot, ending)
    masses = expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(found, expected / masses, rtol=3e-3, atol=1e-12)
    assert bot.legal_probability == pytest.approx(masses.mean(), rel=3e-3)
    assert bot.player.tokens > bot.player.calls == len(masses)
    if family == "Llama":
        assert bot.player._model._can_resume[True]


def test_a_reasoning_block_whose_end_is_unknown_is_refused(tmp_path, tokenizer):
    save_tiny(tmp_path, with_template(tokenizer, "<|START_THINKING|>"))
    with pytest.raises(InputError, match="begins its reply by reasoning"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)


def test_a_model_that_opens_its_own_reasoning_block_is_refused(tmp_path, tokenizer):
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens("<think>")
    model = AutoModelForCausalLM.from_pretrained(save_tiny(tmp_path, tokenizer))
    with torch.no_grad():
        model.model.embed_tokens.weight.fill_(1)
        model.lm_head.weight[-1] = 1
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="by reasoning, with <think>"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)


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
    assert 0 < first["bluffing"]["legal_probability"] == again["bluffing"]["legal_probability"] < 1
    assert 0 < first["exploitability"] == again["exploitability"] != retrained["exploitability"]


def test_a_folder_with_no_model_and_a_prompt_too_long_are_refused(tmp_path, tokenizer):
    with pytest.raises(InputError, match="is no causal language model"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)
    save_tiny(tmp_path, tokenizer, max_position_embeddings=8)
    with pytest.raises(InputError, match="reads 8 tokens"):
        load_bot(f"hf:{tmp_path}", **SMALL).probabilities(*ASKED)
