"""Reading a database and what the report wrote, and tampering with what it reads."""

import csv
import sqlite3
import time
from contextlib import closing

from ciaogiro.play.store._store import Store


def read_games(path):
    with Store(path, write=False, create=False) as store, store.reading():
        return list(store.each_game())


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def change(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def statuses(database, clock=time.time):
    with Store(database, write=False, create=False, clock=clock) as store, store.reading():
        return {one.person.nickname: one for one in store.statuses("Scripted").values()}
