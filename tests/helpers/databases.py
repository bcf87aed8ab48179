"""SQLite, DuckDB and a private PostgreSQL server, behind one way to load rows and query them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def quoted(name):
    return '"{}"'.format(name.replace('"', '""'))


class Database:
    def __init__(self, name, connection):
        self.name, self.connection = name, connection

    def predictions(self, query, columns, types="TEXT", table=("data",)):
        """What a query predicts for lists of cells by name, in columns of one type or of each's."""
        table, execute = ".".join(map(quoted, table)), self.connection.execute
        types = dict.fromkeys(columns, types) if isinstance(types, str) else types
        declared = ", ".join(f"{quoted(name)} {types[name]}" for name in columns)
        rows = [(n, *row) for n, row in enumerate(zip(*columns.values(), strict=True))]
        execute(f"DROP TABLE IF EXISTS {table}")
        execute(f"CREATE TABLE {table} (row_number INTEGER, {declared})")
        if self.name == "postgresql":
            with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            places = ", ".join("?" * (len(columns) + 1))
            self.connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
        return [row[-1] for row in sorted(execute(query).fetchall(), key=lambda row: row[0])]


def postgresql_programs():
    """The folder of the server's programs, which Debian keeps off the path; or ``None``."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    return found and Path(found).resolve().parent


@contextmanager
def postgresql_server(programs):
    """Gives the folder of a new server's socket. It has no port, and will not run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        run("initdb", "--username=tests", "--auth=trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-c listen_addresses= -c unix_socket_directories={folder} -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
