"""What the commands that analyse one table share: reading it, the report, and the printout."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.options import BackendOption, Json, Table, TableArguments, option
from roughgpu.cli.outputs import output_path
from roughgpu.cli.running import print_result, working
from roughgpu.cli.streams import print_notes
from roughgpu.columns.options import Options
from roughgpu.columns.source import Source
from roughgpu.errors import InputError
from roughgpu.readers.options import checked
from roughgpu.readers.saved.marks import ENDING
from roughgpu.results.base import require_report
from roughgpu.tables.from_file import open_table


@dataclass(frozen=True, kw_only=True)
class Analysis(TableArguments):
    path: Table
    report: Annotated[str | None, option("FILE", "Also write a page about it, as .html.")] = None
    backend: BackendOption = None
    as_json: Json = False

    @contextmanager
    def running(self, gpus: bool = False, is_local: bool = True) -> Iterator[Callable[..., None]]:
        """As ``working``. It gives a function that writes a result's report, and prints it.

        That function takes the table, the result, any further results for the report, and as
        ``show`` how many entries to print, or as ``text`` the printout itself. The printout waits
        until the progress bar has gone.
        """
        printouts: list[str | dict[str, Any]] = []

        def present(
            table: rg.DecisionTable,
            result: Any,
            *more: Any,
            show: int | None = None,
            text: str = "",
        ) -> None:
            if report:
                title = "Standard input" if self.path == "-" else Path(self.path).name
                rg.write_report(report, table, result, *more, title=title)
                print_notes([f"Wrote the report to {report}."])
            if self.as_json:
                printouts.append(result._lazy_dict())
            else:
                printouts.append(text or (str(result) if show is None else result.to_text(show)))

        with working(self.backend, gpus, is_local):
            report = None
            if self.report is not None:
                require_report()
                from roughgpu.report.page import ENDINGS, MARK

                report = self.output(self.report, ENDINGS, MARK)
            yield present
        print_result(*printouts)

    def output(self, path: str | None, endings: Collection[str], mark: bytes = b"") -> Path | None:
        return output_path(path, endings, self.path, self.names, mark=mark)

    @contextmanager
    def open(self, takes_last: bool = True) -> Iterator[tuple[rg.DecisionTable, Source, Options]]:
        """The table, whose notes are printed, with the source and options that it came from.

        Without ``takes_last``, a column is not the decision just for being the last.
        """
        options = self.for_read_table()
        with open_table(self.path, options.pop("decision", "auto"), options, takes_last) as opened:
            print_notes(opened[0].notes)
            yield opened

    def read(self, takes_last: bool = True) -> rg.DecisionTable:
        with self.open(takes_last) as (table, _, _):
            return table

    def check_for_shards(self) -> None:
        """Refuse a file that is no Parquet, or contradictory options, before any worker starts."""
        from roughgpu.distributed.parquet import pieces

        if self.path.lower().endswith(ENDING):
            raise InputError(
                "A saved table is opened in one piece, on no workers. Leave out --workers, --gpus "
                "and --scheduler, or give the rows as Parquet."
            )
        self.for_read_table()
        if not os.path.isdir(path := os.path.abspath(os.path.expanduser(self.path))):
            pieces(path)

    def read_shards(self) -> rg.DecisionTable:
        """A Parquet file or folder, on the workers of the current Dask client."""
        from roughgpu.distributed.build import from_parquet

        options = self.for_read_table()
        fitted = from_parquet(self.path, options.pop("decision", "auto"), checked(options)[1])
        table = rg.DecisionTable(**vars(fitted))
        print_notes(table.notes)
        return table
