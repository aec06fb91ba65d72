"""The example of GRPO, with a tiny model of random weights."""

import random
import re

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from tests.libraries.language.conftest import TEMPLATE, save_tiny

ANSWERS = ["announce 1", "announce 2", "announce 3", "announce 4", "accept", "challenge"]


def a_token_a_line(prompts):
    lines = sorted({line for prompt in prompts for line in prompt.splitlines() if line})
    words = {word: n for n, word in enumerate(["<pad>", "<end>", "<other>", *ANSWERS, *lines])}
    splitter = Tokenizer(models.WordLevel(words, "<other>"))
    splitter.pre_tokenizer = pre_tokenizers.Split("\n", "removed")
    ends = {"pad_token": "<pad>", "eos_token": "<end>", "chat_template": TEMPLATE}
    return PreTrainedTokenizerFast(tokenizer_object=splitter, **ends)


def teach_the_form(folder, tokenizer, prompts):
    """Like a real model, it is to begin by giving some legal answer, and stopping."""
    model, rng = AutoModelForCausalLM.from_pretrained(folder), random.Random(0)
    optimizer = torch.optim.Adam(model.parameters(), 3e-3, betas=(0.9, 0.95))
    for _ in range(60):
        some = rng.sample(prompts, 32)
        answers = [rng.choice(prompt.rpartition(": ")[2].split(", ")) for prompt in some]
        texts = [f"{p}<end>{answer}<end>" for p, answer in zip(some, answers, strict=True)]
        inputs = tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")
        labels = inputs["input_ids"].clone()
        labels[:, :-2] = -100
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)


def test_the_exact_value_of_the_match_rises(output, prompts, tmp_path, monkeypatch):
    tokenizer = a_token_a_line(prompts)
    teach_the_form(folder := save_tiny(tmp_path / "tiny", tokenizer), tokenizer, prompts)
    monkeypatch.setattr("sys.argv", ["", str(folder), "50", "2e-3"])
    before, _, after = map(float, re.findall(r"of the match: (\S+)", output("grpo")))
    assert after > before + 0.05
