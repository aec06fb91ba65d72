"""`chat:MODEL@URL`: a server with OpenAI's chat interface."""

import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from ciaogiro._errors import InputError
from ciaogiro._extras import needs

from ._options import Options

_RETRIES = 5  # The library's own, with its back-off, after a rate limit, a time-out or a 5xx.
_FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}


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
                "the cache show it. Put the key in the environment variable OPENAI_API_KEY."
            )
        self._sampling: dict[str, Any] = {"temperature": options.temperature}
        if options.max_tokens:  # OpenAI's own servers know only the one name, others the other.
            is_openai = (address.hostname or "").endswith((".openai.com", ".openai.azure.com"))
            self._sampling["max_completion_tokens" if is_openai else "max_tokens"] = (
                options.max_tokens
            )
        self._variable = options.key_variable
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
            max_retries=_RETRIES,
        )

    def ask(self, prompt: str, legal: Sequence[str]) -> tuple[str, int]:
        """The reply, which is empty for a refusal, and the tokens that it took."""
        import openai

        try:
            response = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": prompt}], **self._sampling
            )
        except openai.APIError as error:
            if error.code in _FILTERED:
                return "", 0
            is_key = isinstance(error, openai.AuthenticationError)
            raise self._failure(
                f"{error} (The key is {self._variable}.)" if is_key else error
            ) from None
        except ValueError:
            response = None
        if not isinstance(getattr(response, "choices", None), list) or response is None:
            raise self._failure("Its answer is no chat completion. Should the address end in /v1?")
        message = response.choices[0].message if response.choices else None
        reply = getattr(message, "content", None)
        tokens = getattr(response.usage, "total_tokens", None) or 0
        return self._without_key(reply) if isinstance(reply, str) else "", tokens

    def _failure(self, cause: object) -> InputError:
        said = self._without_key(str(cause))[:400]
        return InputError(f"{self.identity[0]} failed: {said} The replies so far are kept.")

    def _without_key(self, text: str) -> str:
        """Some servers repeat it. A stand-in as short as "x" is no secret, and is in any reply."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
