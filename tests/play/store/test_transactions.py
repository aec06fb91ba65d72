import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from ciaogiro.play.store._store import Store
from tests.play.reporting import change


def test_writes_from_many_threads_stand_or_fall_alone(database):
    with Store(database) as store:
        with store.writing():
            assert store.transactions.run("PRAGMA synchronous").fetchone()[0] >= 2  # FULL
        together = threading.Barrier(8)

        def join(number):
            together.wait()
            with pytest.raises(KeyError) if number % 2 else nullcontext(), store.writing():
                store.add_participant(str(number), "scripted")
                if number % 2:
                    raise KeyError
            return change(database, f"SELECT count(*) FROM participants WHERE key = '{number}'")[0][
                0
            ]

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(join, range(32))) == [1, 0] * 16
