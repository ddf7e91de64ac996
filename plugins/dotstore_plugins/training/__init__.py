"""Fitting the models of the built-in plugins. Only `dotstore train` imports this package, never an ingest."""
