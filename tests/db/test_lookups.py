import pytest

from dotstore.db.dialects import Connection


@pytest.mark.slow
def test_show_and_list_scan_no_table_of_steps(history, plan, monkeypatch):
    store = history([{"steps": [f"CAL {n} and {k}" for k in range(20)]} for n in range(300)], without=[])
    ran, execute = [], Connection.execute

    def note(connection, statement, *more):
        ran.append(str(statement.compile(connection, compile_kwargs={"literal_binds": True})))
        return execute(connection, statement, *more)

    monkeypatch.setattr(Connection, "execute", note)
    assert len(store.get(7).nodes) == 20
    assert any("FROM nodes" in sql for sql in ran)
    assert [sql for sql in ran if plan(store, sql, {}) & {"nodes", "_edges", "_labels"}] == []

    query, asked = store._database.query, []
    store._database.query = lambda sql, *rest: asked.append(sql) or query(sql, *rest)
    assert len(store.summaries("model is null", limit=5)) == 5
    assert plan(store, asked[-1], {}) <= {"t", "_traces"}
