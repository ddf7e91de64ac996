"""The built wheel, installed away from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest


def build(project, folder):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=project, check=True
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    return build(checkout, tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def installed(wheel, tmp_path):
    """Runs a program of a new environment that has the wheel, and borrows only its dependencies from this one."""
    home = tmp_path / "environment"
    venv.create(home)
    (next(home.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def run(program, *arguments):
        result = subprocess.run(
            [home / "bin" / program, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    run.install = lambda path: run("python", "-m", "pip", "install", "--no-deps", "--no-index", "-I", path)
    run.install(wheel)
    assert Path(run("python", "-c", "import dotstore; print(dotstore.__file__)")).is_relative_to(home)
    return run


def test_the_wheel_has_two_packages_and_all_their_files(wheel, checkout):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {
        "dotstore",
        "dotstore_plugins",
    }
    folders = {
        "dotstore": "dotstore",
        "migrations": "dotstore/migrations",
        "plugins/dotstore_plugins": "dotstore_plugins",
    }
    for source, target in folders.items():
        files = [p for p in (checkout / source).rglob("*") if p.is_file() and "__pycache__" not in p.parts]
        assert {f"{target}/{path.relative_to(checkout / source)}" for path in files} <= names


def test_the_installed_command_ingests_with_its_weights_and_backfills_an_installed_plugin(
    installed, checkout, examples, tmp_path
):
    shutil.copytree(examples, tmp_path / "logs")
    stored = json.loads(installed("dotstore", "ingest", "logs", "--format", "json"))["stored"]
    installed.install(build(checkout / "plugins" / "example", tmp_path / "plugin"))
    assert json.loads(installed("dotstore", "analyze", "--format", "json")) == {
        "ran": stored,
        "failed": 0,
        "skipped": 0,
    }
    query = """select (select count(*) from nodes where step_type is null) as untyped,
                      (select sum(value) from metrics where name = 'hedges') as hedges"""
    assert json.loads(installed("dotstore", "sql", query, "--format", "json")) == [
        {"untyped": 0, "hedges": 4}
    ]


def test_the_installed_migrations_run(installed):
    program = """
import dotstore
from dotstore.db import dialects, migrate
database = dialects.database_at("migrated.db")
database.prepare()
with database.writing() as connection:
    migrate.upgrade(connection)
print(dotstore.open("migrated.db", create=False).check())
"""
    assert installed("python", "-c", program) == "[]\n"
