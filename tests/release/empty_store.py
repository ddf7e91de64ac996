"""What the schema makes on SQLite, as text. Run this file to write it where a first ingest reads it."""

import re
from contextlib import closing

from dotstore.db import migrate
from dotstore.db.dialects import database_at
from dotstore.db.dialects.sqlite import EMPTY_STORE

HEADING = "-- Made from schema.py and views.py by tests/release/empty_store.py. Do not edit.\n"


def current():
    # SQLAlchemy makes a table's indexes in no fixed order.
    query = """select sql from sqlite_master where name not like 'sqlite%'
               order by type = 'index', case type when 'index' then name else rowid end"""
    with closing(database_at(":memory:")) as database:
        database.prepare()
        with database.writing() as connection:
            migrate.create_from_schema(connection)
            statements = [sql.strip() for (sql,) in connection.run(query)]
    return HEADING + re.sub(r" +\n", "\n", "".join(f"{statement};\n" for statement in statements))


if __name__ == "__main__":
    EMPTY_STORE.write_text(current())
