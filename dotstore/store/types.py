"""Revision 0001 imports its column types from here, and a released revision is never edited."""

from dotstore.db.types import Hash, Id, Json, Time

__all__ = ["Hash", "Id", "Json", "Time"]
