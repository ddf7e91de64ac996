"""A connection to Postgres."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import REGCLASS, insert

from dotstore.db.dialects.connection import ByColumn, Connection

_RELATIONS = """select relname from pg_class c join pg_namespace n on n.oid = relnamespace
                where nspname = current_schema()"""
_DEPENDENT_VIEWS = """
    with recursive reached (oid, depth) as (
        select oid, 0 from pg_class where relnamespace = to_regnamespace(current_schema()) and relname = any(:ours)
        union
        select r.ev_class, depth + 1 from reached
        join pg_depend d on d.refobjid = reached.oid and d.classid = cast('pg_rewrite' as regclass)
        join pg_rewrite r on r.oid = d.objid and r.ev_class <> reached.oid)
    select cast(cast(oid as regclass) as text), pg_get_viewdef(oid) from reached join pg_class using (oid)
    where relkind = 'v' group by oid having min(depth) > 0 order by max(depth)"""
_READ_GRANTS = """
    select format('grant select on %s to %s', name,
                  case grantee when 0 then 'public' else cast(cast(grantee as regrole) as text) end)
    from unnest(cast(:names as text[])) name join pg_class on oid = to_regclass(name), aclexplode(relacl)
    where privilege_type = 'SELECT'"""


class PostgresConnection(Connection):
    def begin_reading(self) -> None:
        self.exec_driver_sql("set transaction isolation level repeatable read, read only")

    def begin_writing(self, exclusive: bool) -> None:
        self.lock(func.pg_advisory_xact_lock if exclusive else func.pg_advisory_xact_lock_shared, "write")

    def lock(self, function: Any, name: str) -> Any:
        """Advisory locks are per database, and a database may hold several stores, one to a schema."""
        store = "dotstore." + func.coalesce(func.current_schema(), "", type_=sa.Text)
        return self.scalar(select(function(func.hashtext(store), func.hashtext(name))))

    def relations(self, condition: str) -> Sequence[str]:
        """The names in the store's schema that meet a condition on `pg_class c`."""
        return self.scalars(sa.text(f"{_RELATIONS} and {condition}")).all()

    def names(self) -> set[str]:
        # What belongs to an extension does not make this another application's database.
        ours = "not exists (select from pg_depend where objid = c.oid and deptype = 'e')"
        return set(self.relations(f"relkind in ('r', 'p', 'v', 'm', 'f') and {ours}"))

    def users_views(self, ours: Collection[str]) -> dict[str, str]:
        found = self.execute(sa.text(_DEPENDENT_VIEWS), {"ours": list(ours)})
        return {name: f"create view {name} as {query}" for name, query in found}

    def read_grants(self, names: Collection[str]) -> list[str]:
        return list(self.scalars(sa.text(_READ_GRANTS), {"names": list(names)}))

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def bulk_insert(self, table: str, columns: ByColumn) -> None:
        driver: Any = self.connection.driver_connection
        names = ", ".join(f'"{name}"' for name in columns)
        with driver.cursor() as cursor, cursor.copy(f"copy {table} ({names}) from stdin") as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        rows = func.generate_series(1, sa.cast(count, sa.Integer))
        return sorted(self.scalars(select(func.nextval(_sequence(table))).select_from(rows)))

    def last_id(self, table: str) -> int:
        return self.scalar(select(func.pg_sequence_last_value(_sequence(table)))) or 0

    def set_last_id(self, table: str, last: int) -> None:
        self.execute(select(func.setval(_sequence(table), last + 1, False)))

    def damage(self) -> list[str]:
        invalid = self.relations("c.oid in (select indexrelid from pg_index where not indisvalid)")
        return [f"the index {name} is invalid" for name in invalid]

    @staticmethod
    def week(time: str) -> str:
        return f"to_char(date_trunc('week', {time} at time zone 'UTC'), 'YYYY-MM-DD')"


def _sequence(table: str) -> Any:
    """As a subquery, it is looked up once and not for each row."""
    return select(sa.cast(func.pg_get_serial_sequence(table, "id"), REGCLASS)).scalar_subquery()
