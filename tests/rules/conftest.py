"""The databases in which exported SQL is run."""

from contextlib import closing

import pytest

from tests.helpers.databases import Database, postgresql_programs, postgresql_server


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def database(request, lacking):
    try:
        library = __import__(
            {"sqlite": "sqlite3", "postgresql": "psycopg"}.get(request.param, "duckdb")
        )
    except ImportError as error:
        lacking(str(error))
    if request.param != "postgresql":
        with closing(library.connect(":memory:")) as connection:
            yield Database(request.param, connection)
        return
    with (
        postgresql_server(postgresql_programs() or lacking("needs PostgreSQL")) as folder,
        library.connect(
            host=folder, user="tests", dbname="postgres", autocommit=True
        ) as connection,
    ):
        yield Database(request.param, connection)
