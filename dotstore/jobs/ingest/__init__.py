"""Ingest: decide what to read (`sources`), read it (`scan`), analyse it (`prepare`) and write it (`commit`)."""
