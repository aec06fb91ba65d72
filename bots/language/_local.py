"""`hf:MODEL`: a Transformers model on this machine, by its likelihood of each legal answer."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from ciaogiro._errors import InputError
from ciaogiro._extras import needs
from ciaogiro._files import expanded

from ...envs._prompts import Question
from ._options import Options

with needs("llm"):
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils.hub import cached_file

Tokens = tuple[int, ...]
_MODEL_FILES = {".json", ".jinja", ".safetensors", ".bin"}


class LocalModel:
    """The start that all prompts share is computed once, and the rest in batches."""

    def __init__(self, reference: str, options: Options) -> None:
        if not options.temperature:
            raise InputError("an hf: model's temperature must be above 0")
        self._temperature, self._batch = options.temperature, options.workers
        folder = expanded(reference)
        self._reference = str(folder.resolve()) if reference and folder.is_dir() else reference
        try:
            found = Path(cached_file(self._reference, "config.json") or "").parent
        except (OSError, ValueError) as error:
            raise self._refusal(error) from None
        # A hub model's folder is named for its commit. One of the user's may be trained again.
        version: Any = found.name
        if found == folder.resolve():
            files = (file for file in sorted(found.iterdir()) if file.suffix in _MODEL_FILES)
            version = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        self.identity = [f"hf:{self._reference}", version, {"temperature": self._temperature}]
        self._start: tuple[Tokens, Any] = (), None

    def _refusal(self, error: Exception) -> InputError:
        cause = " ".join(str(error).split())[:300]
        return InputError(f"hf:{self._reference} is no causal language model that loads: {cause}")

    def load(self) -> tuple[Any, Any]:
        """The tokenizer and the model. A run that finds every prompt in the cache needs neither."""
        return self._loaded

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        on_gpu = torch.cuda.is_available()
        options = {"device_map": "auto"} if on_gpu else {"dtype": torch.float32}
        try:
            tokenizer = AutoTokenizer.from_pretrained(self._reference)
            return tokenizer, AutoModelForCausalLM.from_pretrained(self._reference, **options)
        except (OSError, ValueError) as error:
            raise self._refusal(error) from None

    def _tokens(self, prompt: str) -> Tokens:
        tokenizer = self._loaded[0]
        if not tokenizer.chat_template:
            return tuple(tokenizer.encode(f"{prompt}\nAnswer:\n"))
        chat = [{"role": "user", "content": prompt}]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return self._encode(tokenizer.apply_chat_template(chat, **options))

    def _encode(self, text: str) -> Tokens:
        return tuple(self._loaded[0].encode(text, add_special_tokens=False))

    def ask_all(
        self, questions: Sequence[Question], preamble: str
    ) -> Iterator[tuple[Question, dict[str, float], int]]:
        """Each question, with its answers' probabilities and its length in tokens."""
        prompts = {question: self._tokens(question.prompt) for question in questions}
        answers = {a: self._encode(a) for legal in {q.legal for q in questions} for a in legal}
        longest = max(map(len, prompts.values())) + max(map(len, answers.values()))
        if longest > (room := getattr(self._loaded[1].config, "max_position_embeddings", longest)):
            raise InputError(f"hf:{self._reference} reads {room} tokens, and needs {longest}")
        columns = zip(self._tokens(preamble), *prompts.values(), strict=False)
        self._share(tuple(c[0] for c in takewhile(lambda c: len(set(c)) == 1, columns))[:-1])
        ordered = sorted(prompts, key=lambda question: (question.legal, len(prompts[question])))
        for first in range(0, len(ordered), self._batch):
            batch = ordered[first : first + self._batch]
            scores = iter(self._score([(prompts[q], answers[a]) for q in batch for a in q.legal]))
            for question in batch:
                weights = torch.tensor([next(scores) for _ in question.legal]).softmax(0).tolist()
                yield (
                    question,
                    dict(zip(question.legal, weights, strict=True)),
                    len(prompts[question]),
                )

    @torch.no_grad()
    def _share(self, start: Tokens) -> None:
        if start != self._start[0]:
            model = self._loaded[1]
            inputs = torch.tensor([start], device=model.device)
            self._start = start, model(inputs, use_cache=True).cache if start else None

    @torch.no_grad()
    def _score(self, pairs: list[tuple[Tokens, Tokens]]) -> list[float]:
        """The log-likelihood of each answer after its prompt, from one pass."""
        (start, cache), model = self._start, self._loaded[1]
        # An answer's last token is only predicted, so "announce 1" to 4 need one row between them.
        inputs = [prompt[len(start) :] + answer[:-1] for prompt, answer in pairs]
        rows: list[Tokens] = []
        row_of = {}
        for tokens in sorted(set(inputs), reverse=True):
            if not rows or rows[-1][: len(tokens)] != tokens:
                rows.append(tokens)
            row_of[tokens] = len(rows) - 1
        width = max(map(len, rows))
        # Padding on the right needs no mask: no token looks at those after it.
        padded = torch.tensor([row + row[-1:] * (width - len(row)) for row in rows])
        if cache := copy.deepcopy(cache):
            cache.reorder_cache(torch.zeros(len(rows), dtype=torch.long))
        kept = len(start) + width + 1 - min(len(prompt) for prompt, _ in pairs)
        logits = model(padded.to(model.device), cache=cache, logits_to_keep=kept).logits
        logs = (logits[:, -kept:].float() / self._temperature).log_softmax(-1).cpu()
        scores = []
        for tokens, (_, answer) in zip(inputs, pairs, strict=True):
            end = len(tokens) - width + kept
            scores.append(logs[row_of[tokens], range(end - len(answer), end), answer].sum().item())
        return scores
