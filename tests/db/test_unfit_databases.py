import resource
import sqlite3
import subprocess
import sys
import uuid

import pytest
import sqlalchemy

import dotstore


def test_an_old_sqlite_is_refused_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(dotstore.StoreError, match=r"needs 3\.35"):
        dotstore.open(tmp_path / "test.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.postgres
def test_a_latin1_database_is_refused_on_opening(postgres):
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres, autocommit=True) as server:
        server.execute(f"create database {name} encoding 'LATIN1' locale 'C' template template0")
        try:
            with pytest.raises(dotstore.StoreError, match=r"LATIN1.*UTF8"):
                dotstore.open(sqlalchemy.make_url(postgres).set(database=name).render_as_string(False))
        finally:
            server.execute(f"drop database {name} with (force)")


@pytest.mark.slow
def test_a_backup_with_no_room_blames_the_backup(store, url, tmp_path):
    def leave_no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    store.add(["a"])
    store.close()
    command = [sys.executable, "-B", "-m", "dotstore", "--db", url, "db", "backup", tmp_path / "copy.db"]
    said = subprocess.run(command, capture_output=True, text=True, preexec_fn=leave_no_room).stderr
    assert f"the backup {tmp_path / 'copy.db'}: " in said and "free space" in said
    assert not list(tmp_path.iterdir())
