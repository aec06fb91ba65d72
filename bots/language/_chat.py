"""`chat:MODEL@URL`: a server with OpenAI's chat interface."""

import os
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ...envs._prompts import Question
from ._cache import Reply
from ._options import Options

_PAUSES = 0.5, 1, 2, 4, 8  # Seconds before each retry, unless the server asks for others.
_LONGEST_PAUSE = 60
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}
# Servers' values of `finish_reason`. Any other, such as "error" or "abort", is a fault.
_WHOLE = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence"}
_CUT_OFF = {"length", "max_tokens", "model_length", "content_filter", "tool_calls"}


class _Fault(Exception):
    """A failure that may pass. Its arguments are the cause and the response's headers."""


class ChatModel:
    def __init__(self, reference: str, options: Options) -> None:
        found = re.fullmatch(r"(.+?)@(https?://[^/\s]\S*)", reference, re.IGNORECASE)
        if not found:
            raise InputError(
                "a chat model is named with its server, as in chat:MODEL@http://localhost:8000/v1. "
                "There is no default server."
            )
        self._model, self._url = found[1], found[2].rstrip("/")
        if "@" in (address := urlsplit(self._url)).netloc or address.query:
            raise InputError(
                "a chat server's address cannot hold a password or a query, because results and "
                "the cache show it. Put the key in an environment variable, and name that with "
                "key_variable=NAME."
            )
        host = address.hostname or ""
        self._sampling: dict[str, Any] = {"temperature": options.temperature}
        if options.max_tokens:  # OpenAI's models know only the one name, others the other.
            is_new = host.endswith((".openai.com", ".openai.azure.com"))
            self._sampling["max_completion_tokens" if is_new else "max_tokens"] = options.max_tokens
        is_openai = address.scheme == "https" and re.fullmatch(r"(\w+\.)?api\.openai\.com", host)
        self._variable = options.key_variable or ("OPENAI_API_KEY" if is_openai else "")
        self._key = os.environ.get(self._variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"the key in {self._variable} holds a character that no key has")
        self.identity = [f"chat:{self._model}@{self._url}", self._sampling]
        with needs("llm"):
            import openai
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",  # A local server needs no key, but the library does.
            timeout=options.timeout,
            max_retries=0,  # Its own retries would not be counted.
        )
        self._headers: dict[str, Any] = {}
        if not is_openai:  # The library fills its headers from OpenAI's environment variables.
            self._headers = dict.fromkeys(self._client.default_headers, openai.omit) | {
                "Accept": "application/json",
                "Content-Type": "application/json",
                "User-Agent": self._client.user_agent,
                "Authorization": f"Bearer {self._key}" if self._key else openai.omit,
            }

    def ask(self, question: Question, spend: Callable[[], None]) -> Reply:
        """`spend` is called before each request, of which a fault brings more."""
        pauses = iter(_PAUSES)
        while True:
            spend()
            try:
                return self._request(question.prompt)
            except _Fault as fault:
                cause, headers = fault.args
            if (pause := next(pauses, None)) is None:
                raise self._failure(cause)
            with suppress(KeyError, ValueError):
                pause = min(_LONGEST_PAUSE, max(0, float(headers["retry-after"])))
            time.sleep(pause * random.uniform(1, 1.25))

    def _request(self, prompt: str) -> Reply:
        import openai

        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                extra_headers=self._headers,
                **self._sampling,
            ).http_response
        except openai.APIConnectionError as error:
            raise _Fault(error, {}) from None
        except openai.APIStatusError as error:
            if error.code in _FILTERED:
                return Reply("", "content_filter")
            if error.status_code in (408, 409, 429) or error.status_code >= 500:
                raise _Fault(error, error.response.headers) from None
            key = f"The key is {self._variable}."
            if not self._variable:
                key = "No key was sent. Name its environment variable with key_variable=NAME."
            is_key = error.status_code in (401, 403)
            raise self._failure(f"({key}) {error}" if is_key else error) from None
        try:
            return self._reply_in(response.json(), response.headers)
        except (AttributeError, KeyError, TypeError, ValueError):
            cause = "Its answer is no chat completion. Should the address end in /v1?"
            raise self._failure(cause) from None

    def _reply_in(self, body: Any, headers: object) -> Reply:
        if body.get("error") or not body["choices"]:
            raise _Fault(body.get("error") or "It gave no reply.", headers)
        choice = body["choices"][0]
        ending, message = (choice.get("finish_reason") or "").lower(), choice.get("message") or {}
        if choice.get("error") or ending not in _WHOLE | _CUT_OFF:
            raise _Fault(choice.get("error") or f"Its finish_reason is {ending!r}.", headers)
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        if content is None and ending in _WHOLE and not message.get("refusal"):
            raise _Fault("Its reply has no content.", headers)
        return Reply(
            self._without_key(content or ""),
            cut_off=ending if ending in _CUT_OFF else None,
            served_by=self._without_key(body.get("model") or "")[:200] or None,
            tokens=int((body.get("usage") or {}).get("total_tokens") or 0),
        )

    def _failure(self, cause: object) -> InputError:
        said = self._without_key(str(cause))[:400]
        return InputError(f"{self.identity[0]} failed: {said} The replies so far are kept.")

    def _without_key(self, text: str) -> str:
        """Some servers repeat it. A stand-in as short as "x" is no secret, and is in any reply."""
        return str.replace(text, self._key, "[key]" if len(self._key) >= 8 else self._key)
