"""The lists of bonuses that have been written, so that nobody is on two."""

from collections.abc import Mapping
from decimal import Decimal

from ._opponent_queries import OpponentQueries
from ._records import BonusList


class BonusQueries(OpponentQueries):
    def add_bonus_list(self, study: str, amounts: Mapping[int, Decimal]) -> BonusList:
        """Record the study's next list. `amounts` is by participant."""
        number, total = len(self.bonus_lists(study)) + 1, str(sum(amounts.values()))
        summary = {"written": self.clock(), "people": len(amounts), "total": total}
        self._insert("bonus_lists", study=study, number=number, **summary)
        for participant, amount in amounts.items():
            self._insert("bonuses", participant=participant, list=number, amount=str(amount))
        return self.bonus_lists(study)[-1]

    def bonus_lists(self, study: str) -> list[BonusList]:
        query = "SELECT * FROM bonus_lists WHERE study = ? ORDER BY number"
        lists = [
            BonusList(row["number"], row["written"], row["people"], Decimal(row["total"]), {})
            for row in self._run(query, study)
        ]
        for number, recruiting_id, amount in self._run(
            "SELECT list, recruiting_id, amount FROM bonuses JOIN participants ON participant = id"
            " WHERE study = ? ORDER BY id",
            study,
        ):
            lists[number - 1].amounts[recruiting_id] = Decimal(amount)
        return lists

    def may_have_unrecorded_lists(self, study: str) -> bool:
        query = "SELECT unrecorded_lists FROM studies WHERE name = ?"
        return bool(self._run(query, study).fetchone()[0])
