"""Rules as one query for SQLite, DuckDB and PostgreSQL."""
