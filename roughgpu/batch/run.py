"""A batch from start to end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import Any

from roughgpu import progress
from roughgpu.batch.folder import Folder, Line, check_ours, locked
from roughgpu.batch.inputs import INDEX, SUMMARY, Entry
from roughgpu.batch.supervisor import Supervisor
from roughgpu.batch.tasks import Outcome, Task
from roughgpu.config import get_config
from roughgpu.errors import RoughGPUError

TITLE = "Batch: "
SUMMARY_SECONDS = 1
"""The least time between two writings of the summary."""


def run_batch(
    entries: Sequence[Entry],
    out: Path,
    cluster: AbstractContextManager[Any] | None,
    timeout: float | None,
    with_index: bool,
    tell: Callable[[Line], None],
) -> list[Line]:
    """Do what the folder lacks, and ``tell`` of each table and method as it ends."""
    with locked(out), ExitStack() as stack:
        check_ours(out / SUMMARY, b"table,method,status,rows,attributes_before,attributes_kept,")
        if with_index:
            check_ours(out / INDEX, f"<title>{TITLE}".encode())
        folder = Folder(out, entries)
        lines, written = list(folder.lines.values()), monotonic()
        stack.callback(folder.write_summary)
        for done, outcome in enumerate(_outcomes(folder, cluster, timeout, stack), 1):
            tell(folder.record(outcome))
            progress.report("Reducing tables", done, len(lines))
            if monotonic() > written + SUMMARY_SECONDS:
                with suppress(RoughGPUError):  # the disk may have room again by the end
                    folder.write_summary()
                written = monotonic()
        if with_index:
            _write_index(out, lines)
    return lines


def _outcomes(
    folder: Folder,
    cluster: AbstractContextManager[Any] | None,
    timeout: float | None,
    stack: ExitStack,
) -> Iterator[Outcome]:
    tasks, config = [], get_config()
    for number, entry in enumerate(folder.entries):
        results = {method: folder.lines[number, method].result or {} for method in entry.methods}
        tasks.append(
            Task(number, entry, {m: own.get("checksum") for m, own in results.items()}, config)
        )
    if cluster is None:
        stack.callback((supervisor := Supervisor()).end)
        return supervisor.run(tasks, timeout)
    from roughgpu.batch.workers import on_cluster

    return on_cluster(stack.enter_context(cluster), tasks, timeout)


def _write_index(out: Path, lines: Sequence[Line]) -> None:
    from roughgpu.report.page import write_page
    from roughgpu.report.sections import batch_sections

    write_page(
        out / INDEX,
        f"{TITLE}{out.resolve().name}",
        list(batch_sections([line.cells() for line in lines])),
    )
