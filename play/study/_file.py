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
    id: _Name  # The question's name in the report and the data
    text: _Sentence  # The words that people read
    # A `text` has up to 1,000 characters. `bot_seat` asks which player at a table was a bot
    kind: Literal["choice", "scale", "number", "text", "bot_seat"]
    # Before play, after each finished counted game, after each block, or at the end
    when: Literal["before", "game", "block", "end"]
    required: bool = True  # Whether it must be answered
    choices: tuple[_Sentence, ...] = Field((), max_length=50)  # The answers to a `choice`
    min: float | None = None  # The least `number`, or the start of a `scale`, by default 1
    max: float | None = None  # The greatest `number`, or the end of a `scale`, by default 7
    labels: tuple[_Line, ...] = ()  # The names of the two ends of a `scale`
    correct: Any = None  # The right choice or number. It makes this part of the rules check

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
    min_moves: int = Field(1, ge=0)  # Exclude those with fewer moves in all counted games
    max_abandoned: int | None = Field(None, ge=0)  # Exclude those who abandon more games
    min_finished: int | None = Field(None, ge=0)  # Exclude those who finish fewer games
    # Exclude those whose median thinking time for a move is shorter
    min_median_seconds: float | None = Field(None, ge=0)
    # Exclude those with more wrong tries at the rules check
    max_check_failures: int | None = Field(None, ge=0)
    ids: Annotated[tuple[_Sentence, ...], _ONE_IS_A_LIST] = ()  # Recruiting ids to exclude


class TableSettings(Settings):
    people: int = Field(ge=2)  # People at each table. Copies of one bot take the other seats
    wait_seconds: float = Field(120, ge=0, le=3600)  # The longest wait for a table
    # After that wait, `bots` fills the empty seats, and `finish` ends the study with its code
    fallback: Literal["bots", "finish"] = "bots"
    move_seconds: float = Field(60, ge=1, le=3600)  # The time limit for a move


class BonusSettings(Settings):
    per_win: float = Field(gt=0, le=1000)  # Paid for each counted win, in whole cents
    currency: Annotated[str, _text(10)]  # The symbol or code shown with an amount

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
    name: _Line  # Participants see it, so it should not name the bots
    game: str  # `ciao_ciao`, `giro_tactics`, or `giro`, which has no choices and measures no skill
    num_players: int = 2  # The seats at a table
    rules: str | None = None  # A TOML file of the game's settings
    settings: dict[str, Any] = Field({})  # The game's settings, which override `rules`
    # The opponents: names, checkpoints, run folders or `module:function`
    bots: Annotated[tuple[_Sentence, ...], Field(min_length=1, max_length=MAX_BOTS), _ONE_IS_A_LIST]
    practice_bot: _Sentence = "heuristic"  # The opponent in practice games
    practice_games: int = Field(0, ge=0, le=MAX_GAMES)  # Uncounted games, played first and alone
    games: int = Field(ge=1, le=MAX_GAMES)  # The counted games for each person
    # A game with no move for this long is abandoned
    abandon_minutes: float = Field(30, gt=0, le=525_600)
    consent: Annotated[str, _text(50_000)]  # Plain text. An empty line starts a paragraph
    id_parameter: _Name = "id"  # The link's parameter, in any case, that holds the recruiting id
    # One code for all who finish. By default, each gets 8 random characters
    completion_code: _Line | None = None
    # With `within` each person meets every bot, and with `between` only one
    assignment: Literal["within", "between"] = "within"
    # `mixed` shuffles the bots, and `blocks` keeps the games against each bot together
    order: Literal["mixed", "blocks"] = "mixed"
    # What the bots are compared by: `reward`, or a habit such as `bluffs_by_choice`
    outcome: Annotated[str, _text(100)] = "reward"
    # Newcomers are turned away while this many have finished or are still playing
    max_participants: int | None = Field(None, ge=1)
    joins_per_minute: int = Field(JOINS_PER_MINUTE, ge=1)  # The most newcomers in any minute
    # How long a `module:function` bot may take over a move
    bot_seconds: float = Field(BOT_SECONDS, gt=0, le=3600)
    require_id: bool = False  # Whether to refuse a link that has no recruiting id
    # More parameters of the link to store with the participant. Others are not stored
    link_parameters: Annotated[tuple[_Name, ...], Field(max_length=10), _ONE_IS_A_LIST] = ()
    # The code for someone who does not consent. Anybody can see it
    declined_code: _Line | None = None
    # The code for someone who fails the rules check, or abandons games short of `min_moves`
    screened_out_code: _Line | None = None
    # Where the last page leads. `{code}`, `{id}` and `{NAME}` of a link parameter are filled in
    completion_link: _Sentence | None = None
    declined_link: _Sentence | None = None  # The same, for someone who does not consent
    screened_out_link: _Sentence | None = None  # The same, for someone who is screened out
    check_tries: int = Field(2, ge=1, le=100)  # The tries allowed at the rules check
    # The rules that leave people out of the report
    exclude: ExcludeSettings = Field(default_factory=lambda: ExcludeSettings.checked({}))
    table: TableSettings | None = None  # Seats several people at each table
    # What people are asked
    questions: tuple[QuestionSettings, ...] = Field((), max_length=MAX_QUESTIONS)
    bonus: BonusSettings | None = None  # Pays people for their wins
    debrief: Annotated[str, _text(50_000)] | None = None  # Shown at the end to all who took part
    hide_bots: bool = False  # Call the opponents only "other players". It needs a `debrief`
    # The language of the page: `en`, `it`, or any other code with `translations`
    language: Annotated[str, AfterValidator(language_code)] = "en"
    translations: _Sentence | None = None  # A `.po` file of your own, begun by `study translate`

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
