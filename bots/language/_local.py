"""`hf:MODEL`: a Transformers model on this machine, by its likelihood of each legal answer."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch

from ciaogiro._errors import InputError
from ciaogiro._extras import needs
from ciaogiro._files import expanded

from ...envs._prompts import Question
from ._cache import Reply
from ._options import Options

with needs("llm"):
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from transformers.utils.hub import cached_file

Tokens = tuple[int, ...]
Spellings = tuple[tuple[Tokens, ...], ...]  # For each legal answer.
_MODEL_FILES = {".json", ".jinja", ".safetensors", ".bin"}
_OPENS_REASONING = re.compile(r"(?i)([<\[])([\w:|]*(?:think|reason|channel)[\w|]*[>\]])\s*\Z")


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
        self._can_resume: dict[bool, bool] = {}  # By whether a batch has several prompts.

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

    def _text(self, prompt: str) -> str:
        """All that comes before the answer. A reasoning block that the template opens is closed."""
        tokenizer = self._loaded[0]
        if not tokenizer.chat_template:
            return f"{prompt}\nAnswer:\n"
        chat = [{"role": "user", "content": prompt}]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        text = tokenizer.apply_chat_template(chat, **options)
        opened = _OPENS_REASONING.search(text[-100:])
        if not opened or "end" in opened[2].lower():
            return text
        if "|" in opened[2]:  # How such a block ends differs from model to model.
            raise self._must_reason(opened[0])
        return f"{text}\n{opened[1]}/{opened[2]}\n\n"

    def _must_reason(self, tag: str) -> InputError:
        return InputError(
            f"hf:{self._reference} begins its reply by reasoning, with {tag.strip()}, so it has no "
            "likelihood of an answer there. Serve it, and name it as chat:MODEL@URL."
        )

    def _encode(self, texts: list[str]) -> list[Tokens]:
        tokenizer, model = self._loaded
        encoded = tokenizer(texts, add_special_tokens=not tokenizer.chat_template)["input_ids"]
        longest = max(map(len, encoded))
        if longest > (room := getattr(model.config, "max_position_embeddings", longest)):
            raise InputError(f"hf:{self._reference} reads {room} tokens, and needs {longest}")
        return list(map(tuple, encoded))

    def _split(self, question: Question) -> tuple[Tokens, Spellings]:
        """An answer's tokens depend on what comes before it, so the two are encoded together."""
        text = self._text(question.prompt)
        gaps = [""] if text[-1].isspace() else ["", " "]
        whole = [
            self._encode([text + gap + form for gap in gaps for form in (a, a.title(), a.upper())])
            for a in question.legal
        ]
        prompt = _common_start(self._encode([text]) + [row[:-1] for rows in whole for row in rows])
        return prompt, tuple(tuple(sorted({row[len(prompt) :] for row in rows})) for rows in whole)

    def ask_all(
        self, questions: Sequence[Question], preamble: str, spend: Callable[[], None]
    ) -> Iterator[tuple[Question, Reply]]:
        """Prompts of one length and with the same answers make a batch, which needs no padding."""
        prompts, groups = {}, defaultdict(list)
        for question in questions:
            prompts[question], spellings = self._split(question)
            groups[len(prompts[question]), spellings].append(question)
        start = _common_start([*self._encode([self._text(preamble)]), *prompts.values()])[:-2]
        for (length, spellings), group in groups.items():
            for first in range(0, len(group), self._batch):
                batch = group[first : first + self._batch]
                scores = self._checked_scores([prompts[q] for q in batch], spellings, start)
                for question, logs in zip(batch, scores, strict=True):
                    spend()
                    shares = dict(zip(question.legal, logs.softmax(0).tolist(), strict=True))
                    yield question, Reply(shares, mass=logs.exp().sum().item(), tokens=length)

    def _checked_scores(self, prompts: list[Tokens], spellings: Spellings, start: Tokens) -> Any:
        """Some models, such as Mamba, go on wrongly from a cached pass. They get plain passes."""
        is_several = len(prompts) > 1
        if is_several not in self._can_resume:
            plain = self._scores(prompts[-1:], spellings, None)
            tolerance = max(2e-3, 16 * torch.finfo(self._loaded[1].dtype).eps)
            self._can_resume[is_several] = False
            with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
                resumed = self._scores(prompts, spellings, self._cache_of(prompts, start))
                if (resumed[-1:] - plain).abs().max() <= tolerance / self._temperature:
                    self._can_resume[is_several] = True
                    return resumed
        cache = self._cache_of(prompts, start) if self._can_resume[is_several] else None
        return self._scores(prompts, spellings, cache)

    @torch.no_grad()
    def _pass(self, rows: list[Tokens], kept: int = 1, **options: Any) -> Any:
        model = self._loaded[1]
        return model(torch.tensor(rows, device=model.device), logits_to_keep=kept, **options)

    def _cache_of(self, prompts: list[Tokens], start: Tokens) -> Any:
        """The model's state before the last token of each prompt."""
        if start != self._start[0]:
            self._start = start, self._pass([start], use_cache=True).cache if start else None
        if cache := copy.deepcopy(self._start[1]):
            cache.reorder_cache(torch.zeros(len(prompts), dtype=torch.long))
        rest = [prompt[len(start) : -1] for prompt in prompts]
        return self._pass(rest, cache=cache, use_cache=True).cache

    def _scores(self, prompts: list[Tokens], spellings: Spellings, cache: Any) -> torch.Tensor:
        """[prompt, answer]: the log-likelihood that the reply begins with any of its spellings."""
        # A last token is only predicted, so "announce 1" to 4 need one pass between them.
        found: dict[Tokens, torch.Tensor] = {}
        for tokens in sorted({t for each in spellings for t in each}, key=len, reverse=True):
            if tokens in found:
                continue
            stem, kept = tokens[:-1], len(tokens)
            if cache is None:
                output = self._pass([p + stem for p in prompts], kept, use_cache=False)
            else:
                rows = [p[-1:] + stem for p in prompts]
                output = self._pass(rows, kept, cache=copy.deepcopy(cache), use_cache=True)
            logs = (output.logits[:, -kept:].float() / self._temperature).log_softmax(-1).cpu()
            for other in (t for each in spellings for t in each if t[:-1] == stem[: len(t) - 1]):
                found[other] = logs[:, range(len(other)), other].double().sum(1)
            likeliest = logs[0, 0].max(0)
            word = self._loaded[0].decode(likeliest.indices)
            if likeliest.values.exp() > 0.5 and _OPENS_REASONING.search(word):
                raise self._must_reason(word)
        sums = [torch.stack([found[t] for t in each]).logsumexp(0) for each in spellings]
        return torch.stack(sums, dim=1)


def _common_start(rows: Sequence[Tokens]) -> Tokens:
    columns = zip(min(rows), max(rows), strict=False)
    return tuple(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], columns))
