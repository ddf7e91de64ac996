"""SQL text and SQLAlchemy's statements share one transaction."""

from contextlib import closing, suppress

import pytest
from sqlalchemy import select

from dotstore.db import schema
from dotstore.db.dialects import database_at
from dotstore.db.dialects.connection import MOST_VALUES

NOTE = "insert into _settings (name, value) values (?, ?)"
NAMES = select(schema.settings.c.name).order_by("name")


def names(store):
    return [row["name"] for row in store.sql("select name from _settings order by name")]


@pytest.mark.parametrize("fails", [False, True])
def test_both_kinds_of_statement_see_each_other_and_end_together(store, fails):
    with suppress(KeyError), store._database.writing() as connection:
        connection.run(NOTE, "a", "1")
        connection.execute(schema.settings.insert(), {"name": "b", "value": 2})
        assert connection.execute(NAMES).scalars().all() == ["a", "b"]
        assert connection.value("select count(*) from _settings") == 2
        assert names(store) == []
        if fails:
            raise KeyError
    assert names(store) == ([] if fails else ["a", "b"])


def test_a_read_that_failed_part_way_does_not_hide_later_rows(store):
    database = store._database
    with database.writing() as connection:
        connection.run_many(NOTE, [(name, "1") for name in "abc"])
    with pytest.raises(KeyError), database.reading() as connection:
        unfinished = connection.execute(NAMES.execution_options(yield_per=1))
        raise KeyError(next(unfinished))
    with closing(database_at(database.location)) as other, other.writing() as connection:
        connection.run(NOTE, "d", "1")
    with database.reading() as connection:
        assert connection.value("select count(*) from _settings") == 4


def test_values_stay_values_and_a_list_may_have_any_length(store):
    odd = "100% ? %s '"
    with store._database.writing() as connection:
        connection.run_many(NOTE, [(name, "1") for name in ("0", str(MOST_VALUES), odd)])
        connection.run_many(NOTE, [])
        query = "select name from _settings where name like '%' and name <> ? and name in"
        found = connection.run_in(query, "0", among=[*map(str, range(14 * MOST_VALUES)), odd])
        assert [name for (name,) in found] == [str(MOST_VALUES), odd]
        assert connection.run_in(query, "0", among=[]) == []
