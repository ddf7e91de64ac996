"""Times as the store writes them."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def time_text(moment: datetime | None) -> str | None:
    """As SQLAlchemy writes a time to SQLite. Postgres reads it as UTC, the zone of our connections."""
    return (
        None if moment is None else moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    )
