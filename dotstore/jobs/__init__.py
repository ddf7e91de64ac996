"""Work on a store: ingest, analysis and housekeeping, in this process, in several or on a cluster."""
