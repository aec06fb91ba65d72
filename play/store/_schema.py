"""The database's formats, each as the statements that make it from the one before.

A file that is made today goes through the same steps, so it cannot differ from a migrated one.
A released step is never edited. Times are seconds since 1970, and lists and mappings are JSON.
"""

APPLICATION_ID = int.from_bytes(b"CiGi")

_FORMAT_1 = """
CREATE TABLE checkpoints (
    sha256 TEXT PRIMARY KEY,
    content BLOB NOT NULL
);
CREATE TABLE opponents (
    id INTEGER PRIMARY KEY,
    game TEXT NOT NULL,
    players INTEGER NOT NULL,
    settings TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    checkpoint TEXT REFERENCES checkpoints
);
CREATE TABLE studies (
    name TEXT PRIMARY KEY,
    design TEXT NOT NULL
);
CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL,
    study TEXT REFERENCES studies,
    nickname TEXT NOT NULL,
    recruiting_id TEXT,
    joined REAL NOT NULL,
    consent TEXT,
    rotation INTEGER,
    schedule TEXT,
    completion_code TEXT,
    UNIQUE (study, recruiting_id)
);
CREATE UNIQUE INDEX participants_by_key ON participants (key, ifnull(study, ''));
CREATE TABLE games (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    number INTEGER NOT NULL,
    opponent INTEGER NOT NULL REFERENCES opponents,
    seat INTEGER NOT NULL,
    practice INTEGER NOT NULL,
    package_version TEXT NOT NULL,
    dice TEXT NOT NULL,
    started REAL NOT NULL,
    updated REAL NOT NULL,
    deadline REAL NOT NULL,
    ended REAL,
    reward REAL,
    share REAL,
    UNIQUE (participant, number)
);
CREATE TABLE moves (
    game INTEGER NOT NULL REFERENCES games ON DELETE CASCADE,
    number INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    action INTEGER NOT NULL,
    probabilities TEXT,
    seconds REAL,
    PRIMARY KEY (game, number)
) WITHOUT ROWID
"""

# A game of format 1 becomes a row of `tables`, which has the dice and the moves, and a row of
# `games`, which is one person's part in it. A game's status is not stored: it follows from
# `left_how`, `failed`, `ended` and `deadline`, so it is right even if no server has run since.
_FORMAT_2 = """
ALTER TABLE games RENAME TO games_1;
ALTER TABLE moves RENAME TO moves_1;
CREATE TABLE tables (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    opponent INTEGER NOT NULL REFERENCES opponents, -- Gives the rules, and takes over a seat.
    seats TEXT NOT NULL,                            -- An opponent for each, or null for a person.
    move_seconds REAL,                              -- Null unless the table is shared.
    fallback INTEGER NOT NULL DEFAULT 0,
    package_version TEXT NOT NULL,
    dice TEXT NOT NULL,
    steps INTEGER NOT NULL,
    started REAL NOT NULL,
    updated REAL NOT NULL,
    deadline REAL NOT NULL,
    ended REAL,
    failed INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE games (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    number INTEGER NOT NULL,
    table_id INTEGER NOT NULL REFERENCES tables,
    seat INTEGER NOT NULL,
    practice INTEGER NOT NULL,
    block INTEGER,
    own_moves INTEGER NOT NULL DEFAULT 0,
    left_how TEXT,
    moves_when_left INTEGER,
    dice_when_left INTEGER,
    reward REAL,
    share REAL,
    UNIQUE (participant, number)
);
CREATE INDEX games_by_table ON games (table_id);
CREATE TABLE moves (
    table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
    number INTEGER NOT NULL,
    seat INTEGER NOT NULL,
    action INTEGER NOT NULL,
    probabilities TEXT,
    seconds REAL,
    PRIMARY KEY (table_id, number)
) WITHOUT ROWID;
INSERT INTO sqlite_sequence SELECT 'games', seq FROM sqlite_sequence WHERE name = 'games_1';
INSERT INTO moves SELECT * FROM moves_1;
INSERT INTO tables
    (id, opponent, seats, package_version, dice, steps, started, updated, deadline, ended)
    SELECT old.id, opponent,
        '[' || replace(substr('xxxxxxxxxxxxxxxx', 1, seat), 'x', opponent || ', ') || 'null'
            || replace(substr('xxxxxxxxxxxxxxxx', 1, players - seat - 1), 'x', ', ' || opponent)
            || ']',
        package_version, dice, (SELECT count(*) FROM moves WHERE table_id = old.id),
        started, updated, deadline, ended
    FROM games_1 AS old LEFT JOIN opponents ON opponent = opponents.id;
INSERT INTO games
    (id, participant, number, table_id, seat, practice, block, own_moves, left_how, reward, share)
    SELECT old.id, participant, number, old.id, seat, practice,
        CASE WHEN study IS NOT NULL AND NOT practice THEN 1 END,
        (SELECT count(*) FROM moves WHERE table_id = old.id AND moves.seat = old.seat),
        CASE WHEN study IS NULL AND ended IS NULL AND deadline = updated THEN 'gave up' END,
        reward, share
    FROM games_1 AS old LEFT JOIN participants ON participant = participants.id;
DROP TABLE moves_1;
DROP TABLE games_1;

ALTER TABLE opponents ADD COLUMN code_sha256 TEXT;
ALTER TABLE studies ADD COLUMN terms TEXT NOT NULL DEFAULT '{}';
ALTER TABLE participants ADD COLUMN scripted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE participants ADD COLUMN parameters TEXT NOT NULL DEFAULT '{}';
ALTER TABLE participants ADD COLUMN ending TEXT;
CREATE TABLE consents (
    study TEXT NOT NULL REFERENCES studies,
    text TEXT NOT NULL
);
CREATE TABLE answers (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    occasion TEXT NOT NULL,
    game INTEGER,
    block INTEGER,
    attempt INTEGER NOT NULL,
    question TEXT NOT NULL,
    value TEXT NOT NULL,
    correct INTEGER,
    time REAL NOT NULL
);
CREATE INDEX answers_by_participant ON answers (participant);
CREATE TABLE resume_links (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    token_sha256 TEXT NOT NULL,
    expires REAL NOT NULL
);
CREATE TABLE retired_keys ( -- So that a page that is still open can be told what happened.
    key_sha256 TEXT PRIMARY KEY,
    why TEXT NOT NULL
);
CREATE TABLE erasures (     -- Begun, and not yet known to have reached every copy on the disk.
    participant INTEGER PRIMARY KEY,
    games INTEGER NOT NULL
);
CREATE TABLE invitations (
    token TEXT PRIMARY KEY,
    maker INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    opponent INTEGER NOT NULL REFERENCES opponents,
    bots TEXT NOT NULL,     -- An opponent for each seat, or null for a person.
    people TEXT NOT NULL,   -- A participant for each seat that one has taken, or else null.
    move_seconds REAL NOT NULL,
    expires REAL NOT NULL,
    table_id INTEGER REFERENCES tables ON DELETE CASCADE
)
"""

# No table that a server reads whole gains a column, so one of format 2 outlives the migration.
# From `study` on, `progress` is a copy of what the cap and the balance need of each person's
# status, so that a newcomer does not wait for every game to be read. The copy holds until
# `expires`, and the triggers end it sooner.
_FORMAT_3 = """
ALTER TABLE studies ADD COLUMN closed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX answers_by_form ON answers (participant, occasion, game, block);
CREATE INDEX invitations_by_table ON invitations (table_id);
CREATE INDEX participants_by_study ON participants (study, scripted);
CREATE TABLE progress (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    told_of_bots INTEGER,   -- Null for those who joined under format 1 or 2.
    waiting_since REAL,     -- Null once they have left the waiting room.
    waited_until REAL,
    study TEXT NOT NULL,
    scripted INTEGER NOT NULL,
    phase TEXT,             -- Null if they are excluded.
    rotation INTEGER,
    began REAL,
    active REAL,
    expires REAL NOT NULL DEFAULT 0
);
CREATE INDEX progress_by_expiry ON progress (study, expires);
CREATE INDEX progress_by_phase ON progress (study, scripted, phase, rotation, began, active);
INSERT INTO progress (participant, study, scripted)
    SELECT id, study, scripted FROM participants WHERE study IS NOT NULL;
CREATE TRIGGER joined AFTER INSERT ON participants WHEN new.study IS NOT NULL BEGIN
    INSERT INTO progress (participant, study, scripted) VALUES (new.id, new.study, new.scripted);
END;
CREATE TRIGGER participant_changed AFTER UPDATE ON participants BEGIN
    UPDATE progress SET expires = 0 WHERE participant = new.id;
END;
CREATE TRIGGER answered AFTER INSERT ON answers BEGIN
    UPDATE progress SET expires = 0 WHERE participant = new.participant AND expires;
END;
CREATE TRIGGER left_table AFTER UPDATE OF left_how ON games BEGIN
    UPDATE progress SET expires = 0 WHERE participant = new.participant;
END;
CREATE TRIGGER table_changed AFTER UPDATE ON tables BEGIN
    UPDATE progress SET expires = 0
    WHERE participant IN (SELECT participant FROM games WHERE table_id = new.id) AND expires;
END;
CREATE TRIGGER study_changed AFTER UPDATE ON studies
WHEN (old.design, old.terms) != (new.design, new.terms) BEGIN
    UPDATE progress SET expires = 0 WHERE study = new.name;
END
"""

# Amounts are text, so that they stay exact. `folded_id` is the function of that name in `_ids.py`.
# Ids that fold alike may have joined before this format, so their index is not unique.
_FORMAT_4 = """
ALTER TABLE studies ADD COLUMN unrecorded_lists INTEGER NOT NULL DEFAULT 0; -- Of bonuses, perhaps.
ALTER TABLE studies ADD COLUMN may_be_garbled INTEGER NOT NULL DEFAULT 0;   -- Until it is served.
ALTER TABLE studies ADD COLUMN former_name TEXT;                            -- If that was garbled.
UPDATE studies SET may_be_garbled = 1,
    unrecorded_lists = name IN (SELECT study FROM progress WHERE NOT scripted);
ALTER TABLE progress ADD COLUMN folded_id TEXT;
UPDATE progress SET expires = 0,
    folded_id = folded_id((SELECT recruiting_id FROM participants WHERE id = participant));
CREATE INDEX progress_by_id ON progress (study, folded_id);
CREATE TABLE unfetched (    -- Games that a waiting room began, and no page has asked for yet.
    game INTEGER PRIMARY KEY REFERENCES games ON DELETE CASCADE
);
CREATE TABLE bonus_lists (
    study TEXT NOT NULL REFERENCES studies,
    number INTEGER NOT NULL,
    written REAL NOT NULL,
    people INTEGER NOT NULL,
    total TEXT NOT NULL,
    PRIMARY KEY (study, number)
);
CREATE TABLE bonuses (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    list INTEGER NOT NULL,
    amount TEXT NOT NULL,
    PRIMARY KEY (participant, list)
)
"""

STEPS = [_FORMAT_1, _FORMAT_2, _FORMAT_3, _FORMAT_4]
