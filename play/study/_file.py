"""The keys of a study's file, and what each may be."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from ciaogiro._errors import InputError, unknown
from ciaogiro._files import StrPath
from ciaogiro._language import PLACEHOLDER, _, decimal
from ciaogiro._settings import Settings, read_settings

from ...envs._game import Json
from ...envs._registry import GAMES
from ..common._catalogues import language_code

MAX_GAMES = 1000
MAX_BOTS = 32
MAX_QUESTIONS = 100
MAX_SCALE_POINTS = 11
JOINS_PER_MINUTE = 600
BOT_SECONDS = 10.0


def _text(longest: int) -> Any:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest)


_DIGITS_ARE_TEXT = BeforeValidator(lambda value: str(value) if type(value) is int else value)
_ONE_IS_A_LIST = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)

_Line = Annotated[str, _text(100), _DIGITS_ARE_TEXT]
_Sentence = Annotated[str, _text(1000), _DIGITS_ARE_TEXT]
_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,40}$"), _DIGITS_ARE_TEXT]


def is_within(low: float | None, high: float | None, number: float) -> bool:
    """A bound that is left out is the largest whole number that every spreadsheet holds exactly."""
    return (-1e15 if low is None else low) <= number <= (1e15 if high is None else high)


class QuestionSettings(Settings):
    id: _Name
    text: _Sentence
    kind: Literal["choice", "scale", "number", "text", "bot_seat"]
    when: Literal["before", "game", "block", "end"]
    required: bool = True
    choices: tuple[_Sentence, ...] = Field((), max_length=50)
    min: float | None = None
    max: float | None = None
    labels: tuple[_Line, ...] = ()
    correct: Any = None

    @property
    def points(self) -> range:
        """Those of a scale."""
        low, high = 1 if self.min is None else self.min, 7 if self.max is None else self.max
        return range(int(low), int(high) + 1)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest answer to a scale or a number."""
        if self.kind == "scale":
            return self.points[0], self.points[-1]
        return (
            -math.inf if self.min is None else self.min,
            math.inf if self.max is None else self.max,
        )

    @property
    def right_answer(self) -> str | float:
        return str(self.correct).strip() if self.kind == "choice" else float(self.correct)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        own = {
            "choice": {"choices", "correct"},
            "scale": {"min", "max", "labels"},
            "number": {"min", "max", "correct"},
        }.get(self.kind, set())
        for key in {"choices", "min", "max", "labels", "correct"} - own:
            if key in self.model_fields_set:
                raise ValueError(f"a {self.kind} question takes no {key}")
        if self.kind == "choice" and not 2 <= len(set(self.choices)) == len(self.choices):
            raise ValueError("choices: needs two or more, all different")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be less than max")
        if self.kind == "scale":
            points, is_whole = self.points, not ((self.min or 0) % 1 or (self.max or 0) % 1)
            if not (is_whole and 2 <= points.stop - points.start <= MAX_SCALE_POINTS):
                raise ValueError(f"min to max must be 2 to {MAX_SCALE_POINTS} whole numbers")
            if len(self.labels) not in (0, 2):
                raise ValueError("labels: needs two, for the low end and the high end")
        if self.kind == "bot_seat" and self.when != "game":
            raise ValueError('a bot_seat question needs when = "game"')
        if self.correct is not None:
            self._check_the_answer()
        return self

    def _check_the_answer(self) -> None:
        if self.when != "before" or not self.required:
            raise ValueError('correct: the rules check is required, and needs when = "before"')
        try:
            right = self.right_answer
        except (TypeError, ValueError):
            raise ValueError(f"correct: needs a number, not {self.correct!r:.40}") from None
        if isinstance(right, str):
            if right not in self.choices:
                raise ValueError(f"correct: {unknown('choice', right, self.choices)}")
        elif not is_within(self.min, self.max, right):
            raise ValueError("correct: must lie between min and max")


class ExcludeSettings(Settings):
    min_moves: int = Field(1, ge=0)
    max_abandoned: int | None = Field(None, ge=0)
    min_finished: int | None = Field(None, ge=0)
    min_median_seconds: float | None = Field(None, ge=0)
    max_check_failures: int | None = Field(None, ge=0)
    ids: Annotated[tuple[_Sentence, ...], _ONE_IS_A_LIST] = ()


class TableSettings(Settings):
    people: int = Field(ge=2)
    wait_seconds: float = Field(120, ge=0, le=3600)
    fallback: Literal["bots", "finish"] = "bots"
    move_seconds: float = Field(60, ge=1, le=3600)


class BonusSettings(Settings):
    per_win: float = Field(gt=0, le=1000)
    currency: Annotated[str, _text(10)]

    @model_validator(mode="after")
    def _is_in_whole_cents(self) -> Self:
        if round(self.per_win, 2) != self.per_win:
            raise ValueError(f"per_win: needs whole cents, such as 0.25, not {self.per_win:g}")
        return self

    def earned(self, wins: float) -> Decimal:
        """A shared win is a fraction of one. The total is rounded once, and half a cent up."""
        cents = Fraction(wins).limit_denominator(1000) * round(100 * self.per_win)
        return Decimal(math.floor(cents + Fraction(1, 2))).scaleb(-2)

    def shown(self, wins: float) -> str:
        amount = decimal(self.earned(wins), "f")
        if self.currency[-1].isalpha():
            return f"{amount} {self.currency}"
        return _("{symbol}{amount}", symbol=self.currency, amount=amount)


class StudySettings(Settings):
    name: _Line
    game: str
    num_players: int = 2
    rules: str | None = None
    settings: dict[str, Any] = Field({})
    bots: Annotated[tuple[_Sentence, ...], Field(min_length=1, max_length=MAX_BOTS), _ONE_IS_A_LIST]
    practice_bot: _Sentence = "heuristic"
    practice_games: int = Field(0, ge=0, le=MAX_GAMES)
    games: int = Field(ge=1, le=MAX_GAMES)
    abandon_minutes: float = Field(30, gt=0, le=525_600)
    consent: Annotated[str, _text(50_000)]
    id_parameter: _Name = "id"
    completion_code: _Line | None = None
    assignment: Literal["within", "between"] = "within"
    order: Literal["mixed", "blocks"] = "mixed"
    outcome: Annotated[str, _text(100)] = "reward"
    max_participants: int | None = Field(None, ge=1)
    joins_per_minute: int = Field(JOINS_PER_MINUTE, ge=1)
    bot_seconds: float = Field(BOT_SECONDS, gt=0, le=3600)
    require_id: bool = False
    link_parameters: Annotated[tuple[_Name, ...], Field(max_length=10), _ONE_IS_A_LIST] = ()
    declined_code: _Line | None = None
    screened_out_code: _Line | None = None
    completion_link: _Sentence | None = None
    declined_link: _Sentence | None = None
    screened_out_link: _Sentence | None = None
    check_tries: int = Field(2, ge=1, le=100)
    exclude: ExcludeSettings = Field(default_factory=lambda: ExcludeSettings.checked({}))
    table: TableSettings | None = None
    questions: tuple[QuestionSettings, ...] = Field((), max_length=MAX_QUESTIONS)
    bonus: BonusSettings | None = None
    debrief: Annotated[str, _text(50_000)] | None = None
    hide_bots: bool = False
    language: Annotated[str, AfterValidator(language_code)] = "en"
    translations: _Sentence | None = None

    @classmethod
    def read(cls, path: StrPath) -> Self:
        values = read_settings(path)
        if remedy := next(_misplaced_keys(values), None):
            raise InputError(f"{path}: {remedy}")
        return cls.checked(values, path)

    @classmethod
    def of_design(cls, name: str, design: Json) -> Self:
        """As much of the file as a database keeps. It was checked when it was stored."""
        questions = [QuestionSettings.model_construct(**one) for one in design["questions"]]
        values: Json = design | {"name": name, "questions": questions}
        return cls.model_construct(**values)

    def terms(self) -> Json:
        """What may be corrected at any time, and is needed without the file."""
        kept = {"completion_code", "screened_out_code", "max_participants"}
        return self.model_dump(include=kept) | {"excluded_ids": self.exclude.ids}

    @property
    def total_games(self) -> int:
        return self.practice_games + self.games

    def block(self, number: int) -> int | None:
        """The block of a person's game of this number, or None for practice."""
        if (counted := number - self.practice_games) < 1:
            return None
        blocks = len(self.bots) if self.order == "blocks" else 1
        return (counted - 1) * blocks // self.games + 1

    def label(self, number: int) -> str:
        counted = number - self.practice_games
        return _("Game {n}", n=counted) if counted > 0 else _("Practice {n}", n=number)

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if self.order == "blocks" and self.assignment == "between":
            raise ValueError("order: between people, each meets one bot, so there are no blocks")
        if self.order == "blocks" and self.games % len(self.bots):
            raise ValueError(f"games: {len(self.bots)} equal blocks cannot hold {self.games}")
        if (self.exclude.min_finished or 0) > self.games:
            raise ValueError(f"exclude.min_finished: nobody plays more than {self.games} games")
        for name, count in Counter(question.id for question in self.questions).items():
            if count > 1:
                raise ValueError(f"questions: the id {name!r} is given twice")
        if self.hide_bots and not self.debrief:
            raise ValueError("hide_bots: needs a debrief, which tells people whom they played")
        table = self.table
        if table and table.people > self.num_players:
            raise ValueError(f"table.people: num_players gives only {self.num_players} seats")
        if table and table.move_seconds >= 60 * self.abandon_minutes:
            raise ValueError("table.move_seconds: must be shorter than abandon_minutes")
        is_mixed = table and table.people < self.num_players
        if not is_mixed and any(question.kind == "bot_seat" for question in self.questions):
            raise ValueError("questions: bot_seat needs a [table] with both people and bots")
        for ending in ("completion", "declined", "screened_out"):
            self._check_link(ending)
        return self

    def _check_link(self, ending: str) -> None:
        key = f"{ending}_link"
        if (link := getattr(self, key)) is None:
            return
        address = urlsplit(link)
        if address.scheme.lower() not in ("http", "https") or not address.netloc:
            raise ValueError(f"{key}: must start with https:// or http://")
        if "{" in address.netloc:
            raise ValueError(f"{key}: the host's name cannot hold a placeholder")
        if copied := re.search(r"\{\{%\w+%\}\}|%SURVEY_CODE%|(?<==)XXXX\b", link):
            raise ValueError(f"{key}: write {{id}} or {{code}} in place of {copied[0]}")
        known = ["id", self.id_parameter, *self.link_parameters]
        if ending == "completion" or getattr(self, f"{ending}_code"):
            known.append("code")
        for name in PLACEHOLDER.findall(link):
            if name.lower() not in map(str.lower, known):
                raise ValueError(f"{key}: {unknown('placeholder', name, dict.fromkeys(known))}")


def _misplaced_keys(values: Json) -> Iterator[str]:
    """In TOML a key belongs to the last section above it, however it is spaced or indented."""
    of_games = {key for game in GAMES.values() for key in game.settings_type.model_fields}
    sections = {
        "settings": of_games,
        "exclude": ExcludeSettings.model_fields,
        "table": TableSettings.model_fields,
        "bonus": BonusSettings.model_fields,
        "questions": QuestionSettings.model_fields,
    }
    for section, own in sections.items():
        header, found = (
            f"[[{section}]]" if section == "questions" else f"[{section}]",
            values.get(section),
        )
        for entry in found if isinstance(found, list) else [found]:
            for key in entry if isinstance(entry, dict) else ():
                if key not in own and key in (*StudySettings.model_fields, "format"):
                    yield (
                        f"{key} stands below {header}, so it is read as part of that. Move it "
                        "above the file's first line in square brackets."
                    )
        for key in values:
            if key in own and key not in StudySettings.model_fields:
                yield f"{key} belongs below a line {header}."
