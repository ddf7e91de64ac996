"""The store format that this release writes, known without importing Alembic."""

VERSION_TABLE = "_dotstore_version"

#: Every revision in migrations/versions, oldest first.
REVISIONS = ("0001", "0002")
HEAD = REVISIONS[-1]
