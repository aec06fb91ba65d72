"""What a request may hold, and what a refused one gets."""

import hashlib
import re
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from ..common._refusal import Refusal
from ..hosts._base import MAX_GAMES_EACH

KEY_HEADER = "X-Ciaogiro-Key"
POLL_SECONDS = 20.0  # Under the time after which proxies usually give up.


class Problem(BaseModel):
    detail: str  # Fit for a participant to read.
    code: str


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Declining(RequestBody):
    link: dict[str, str] = {}


class Joining(Declining):
    nickname: str | None = None
    consent: bool = False
    consent_id: str | None = None


class Naming(RequestBody):
    nickname: str


class Resuming(RequestBody):
    token: str


class Answers(RequestBody):
    form: str
    answers: dict[str, str | int | float | None]


class OpponentChoice(RequestBody):
    opponent: str | None = None


class WhichGame(RequestBody):
    game: str


class MoveRequest(WhichGame):
    step: int
    action: int
    seconds: float | None = Field(None, ge=0)


class Sight(BaseModel):
    """The path and the query of a request for a game."""

    number: int = Field(ge=1, le=MAX_GAMES_EACH)
    after: str | None = None  # Wait until the game is no longer at this version.
    wait: float = Field(POLL_SECONDS, ge=0, le=POLL_SECONDS)  # But no longer than this.
    since: int = Field(0, ge=0)  # Leave out so many events, which the page has already.


class NewTable(RequestBody):
    opponent: str
    seats: list[str]
    move_seconds: float = Field(120, ge=5, le=3600)


async def key_of(request: Request) -> str:
    """The browser makes up its own secret, so that joining twice is joining once.

    It has a header of its own, because a proxy may need `Authorization` for a password.
    """
    headers = request.headers
    given = (
        f"Bearer {headers[KEY_HEADER]}" if KEY_HEADER in headers else headers.get("authorization")
    )
    if not (found := re.fullmatch(r"Bearer ([0-9a-f]{32,64})", given or "")):
        raise Refusal(
            "join_first",
            f"Send `{KEY_HEADER}:` or `Authorization: Bearer` with 32 to 64 random hexadecimal "
            "digits.",
        )
    return hashlib.sha256(found[1].encode()).hexdigest()


Key = Annotated[str, Depends(key_of)]
Number = Annotated[int, Path(ge=1, le=MAX_GAMES_EACH)]
Token = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Wait = Annotated[float, Query(ge=0, le=POLL_SECONDS)]
