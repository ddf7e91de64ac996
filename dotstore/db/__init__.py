"""The database: its schema, and reads and writes through SQLAlchemy. No threads, pools or log files."""
