"""Core statements and the driver's bulk insert share one transaction."""

from contextlib import closing, suppress

import pytest
from sqlalchemy import delete, select

from dotstore.db import schema
from dotstore.db.dialects import database_at
from dotstore.db.statements import MOST_VALUES, execute_in, select_in

NAME = schema.settings.c.name
NAMES = select(NAME).order_by(NAME)


def note(connection, *names):
    connection.bulk_insert("_settings", {"name": names, "value": ["1"] * len(names)})


def names(store):
    return [row["name"] for row in store.sql("select name from _settings order by name")]


@pytest.mark.parametrize("fails", [False, True])
def test_both_kinds_of_write_see_each_other_and_end_together(store, fails):
    with suppress(KeyError), store._database.writing() as connection:
        note(connection, "a")
        connection.execute(schema.settings.insert(), {"name": "b", "value": 2})
        assert connection.scalars(NAMES).all() == ["a", "b"]
        assert names(store) == []
        if fails:
            raise KeyError
    assert names(store) == ([] if fails else ["a", "b"])


def test_a_read_that_failed_part_way_does_not_hide_later_rows(store):
    database = store._database
    with database.writing() as connection:
        note(connection, *"abc")
    with pytest.raises(KeyError), database.reading() as connection:
        unfinished = connection.execute(NAMES.execution_options(yield_per=1))
        raise KeyError(next(unfinished))
    with closing(database_at(database.location)) as other, other.writing() as connection:
        note(connection, "d")
    with database.reading() as connection:
        assert connection.scalars(NAMES).all() == [*"abcd"]


def test_values_stay_values_and_a_list_may_have_any_length(store):
    odd = "100% ? %s '"
    many = [*map(str, range(1, 3 * MOST_VALUES)), odd]
    with store._database.writing() as connection:
        note(connection, "0", str(MOST_VALUES), odd)
        assert [name for (name,) in select_in(connection, NAMES, NAME, many)] == [str(MOST_VALUES), odd]
        assert list(select_in(connection, NAMES, NAME, [])) == []
        execute_in(connection, delete(schema.settings), NAME, many)
    assert names(store) == ["0"]
