"""The settings of Giro d'Italia, the board among them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ciaogiro._language import N_, _, ngettext
from ciaogiro._settings import Settings

MAX_FINISH = 255
MAX_MISSED_TURNS = 10

_Face = Annotated[int, Field(ge=1, le=6)]


class Opening(Settings):
    """From square 0, these two dice go straight to a square."""

    dice: tuple[_Face, _Face]
    go_to: int

    @field_validator("dice")
    @classmethod
    def _high_first(cls, dice: tuple[int, int]) -> tuple[int, int]:
        return max(dice), min(dice)


class BlackSquare(Settings):
    """A square that costs an ante, and may send a rider away, hold it up or trap it."""

    square: int
    name: str = Field(N_("black square"), min_length=1, max_length=40)
    go_to: int | None = None
    miss: int = Field(0, ge=0, le=MAX_MISSED_TURNS)
    trap: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.name.isprintable():
            raise ValueError(f"the name {self.name!r} holds a character that cannot be shown")
        if (self.go_to is not None) + (self.miss > 0) + self.trap > 1:
            raise ValueError(f"square {self.square} has two roles: give one of go_to, miss, trap")
        return self

    @property
    def effect(self) -> str:
        """What happens to a rider here, in a few words."""
        if self.go_to is not None:
            way = N_("on to {square}") if self.go_to > self.square else N_("back to {square}")
            return _(way, square=self.go_to)
        if self.miss:
            return ngettext("miss {n} turn", "miss {n} turns", self.miss)
        return _("trapped") if self.trap else _("one ante")


_OPENINGS: Any = [{"dice": (6, 3), "go_to": 26}, {"dice": (5, 4), "go_to": 53}]
_BLACK_SQUARES: Any = [
    {"square": 7, "name": N_("level crossing"), "go_to": 12},
    {"square": 19, "name": N_("inn"), "miss": 2},
    {"square": 23, "name": N_("illegal push"), "go_to": 17},
    {"square": 25, "name": N_("fall"), "go_to": 1},
    {"square": 31, "name": N_("cold water well"), "trap": True},
    {"square": 34, "name": N_("puncture"), "miss": 1},
    {"square": 42, "name": N_("refreshment"), "go_to": 30},
    {"square": 52, "name": N_("sin of pride"), "trap": True},
    {"square": 58, "name": N_("fall"), "go_to": 1},
]


class GiroSettings(Settings):
    reward: Literal["win", "money"] = "win"
    stake: int = Field(10, ge=0, le=1_000_000)
    ante: int = Field(1, ge=0, le=1_000_000)
    max_turns: int = Field(1000, ge=1, le=1_000_000)
    finish: int = Field(63, ge=13, le=MAX_FINISH)
    aces: tuple[int, ...] = (9, 18, 27, 36, 45, 54)
    openings: tuple[Opening, ...] = Field(_OPENINGS, validate_default=True)
    black_squares: tuple[BlackSquare, ...] = Field(_BLACK_SQUARES, validate_default=True)

    @field_validator("aces", "openings", "black_squares")
    @classmethod
    def _in_order(cls, items: tuple[Any, ...]) -> tuple[Any, ...]:
        """The order in a file means nothing, so boards that differ only in it are equal."""
        return tuple(sorted(items, key=lambda i: getattr(i, "square", getattr(i, "dice", i))))

    @model_validator(mode="after")
    def _check_board(self) -> Self:
        roles: dict[int, str] = {}
        listed = [(square, "aces") for square in self.aces]
        for square, key in listed + [(b.square, "black_squares") for b in self.black_squares]:
            self._check_on_board(key, square)
            if square in (1, self.finish):
                raise ValueError(f"{key}: square {square} is an end of the board and takes no role")
            if square in roles:
                raise ValueError(f"square {square} has two roles, in {roles[square]} and in {key}")
            roles[square] = key
        sent = [(opening.go_to, "openings") for opening in self.openings]
        sent += [(b.go_to, "black_squares") for b in self.black_squares if b.go_to is not None]
        for square, key in sent:
            self._check_on_board(key, square)
            if square in roles:
                raise ValueError(
                    f"{key}: a rider is sent to square {square}, which must have no role "
                    f"but is in {roles[square]}"
                )
        throws = [opening.dice for opening in self.openings]
        for dice in throws:
            if throws.count(dice) > 1:
                raise ValueError(f"openings: the dice {dice[0]} and {dice[1]} are given twice")
        return self

    def _check_on_board(self, key: str, square: int) -> None:
        if not 1 <= square <= self.finish:
            raise ValueError(f"{key}: square {square} is off the board of 1 to {self.finish}")

    @property
    def longest_wait(self) -> int:
        return max((black.miss for black in self.black_squares), default=0)

    def black_square(self, square: int | None) -> BlackSquare | None:
        return next((black for black in self.black_squares if black.square == square), None)
