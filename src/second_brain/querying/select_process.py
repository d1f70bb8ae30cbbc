"""The process that runs one SELECT. It is started as a script and imports little, so that it starts at once.

It reads a line of JSON and then a database, and writes JSON.
"""

import faulthandler
import json
import sqlite3
import sys

_JSON_TABLES = ("json_each", "json_tree")
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")


class _Authoriser:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        self._modules = {name for (name,) in db.execute("PRAGMA module_list")}
        # Their first use counts as a change to the schema.
        for name in self._modules.intersection(_JSON_TABLES):
            db.execute(f"SELECT * FROM {name}('[]')").fetchall()
        self.read: dict[tuple[str, str], None] = {}
        self.refused = False

    def __call__(self, action: int, first: str | None, second: str | None, _: str | None, view: str | None) -> int:
        table, name = (first or "").lower(), second or ""
        if action == sqlite3.SQLITE_READ and table in self._tables:
            allowed = True
            if view not in self._tables:
                self.read[table, name] = None
        elif action == sqlite3.SQLITE_READ:
            # Counting the rows of a WITH table is reported as a read too.
            allowed = table in _JSON_TABLES or not (table in self._modules or table.startswith(("sqlite_", "pragma_")))
        elif action == sqlite3.SQLITE_FUNCTION:
            allowed = name.lower() not in _UNSAFE_FUNCTIONS
        else:
            allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        self.refused |= not allowed
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _for_json(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex().upper()
    return json.dumps(value) if value in (float("inf"), float("-inf")) else value


def _rows(cursor: sqlite3.Cursor, most_rows: int, room: int) -> dict[str, object]:
    columns, rows = [column[0] for column in cursor.description], list[list[object]]()
    names = sum(map(len, columns))
    for row in cursor:
        room -= names + sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if len(rows) == most_rows or room < 0:
            return {"columns": columns, "rows": rows, "truncated": True}
        rows.append([_for_json(value) for value in row])
    return {"columns": columns, "rows": rows, "truncated": False}


def _answer() -> dict[str, object]:
    job = json.loads(sys.stdin.buffer.readline())
    # This ends the query even when the caller is no longer there to do it.
    faulthandler.dump_traceback_later(2 * job["seconds"], exit=True)
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.deserialize(database := sys.stdin.buffer.read())
    db.text_factory = lambda text: text.decode(errors="replace")
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute(f"PRAGMA hard_heap_limit = {len(database) + job['memory']}")
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, job["characters"])
    db.set_authorizer(authoriser := _Authoriser(db))
    try:
        db.execute(f"EXPLAIN {job['strict_sql']}").close()
        return _rows(db.execute(job["sql"]), job["rows"], job["characters"]) | {"read": list(authoriser.read)}
    except MemoryError:
        return {"problem": "memory"}
    except sqlite3.DataError:
        return {"problem": "size"}
    except sqlite3.Error as error:
        return {"problem": "refused" if authoriser.refused else "sql", "message": str(error)}


if __name__ == "__main__":
    sys.stdout.write(json.dumps(_answer()))
