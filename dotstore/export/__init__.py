"""Traces and query results as files."""
