"""A batch from start to end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import Any

from roughgpu.backends.config import get_config
from roughgpu.batches.checksums import stored_checksum
from roughgpu.batches.folder import Folder, Job, locked
from roughgpu.batches.inputs import INDEX, SUMMARY, Entry
from roughgpu.batches.on_cluster import on_cluster
from roughgpu.batches.summary import write_summary
from roughgpu.batches.supervisor import Supervisor
from roughgpu.batches.tasks import JobOutcome, Task
from roughgpu.errors import InputError, RoughGPUError, require_extra
from roughgpu.utils import progress
from roughgpu.utils.files import InputGuard, check_output_path, is_foreign

TITLE = "Batch: "
SUMMARY_SECONDS = 1
"""The minimum time between two writes of the summary."""


def run_batch(
    entries: Sequence[Entry],
    out: Path,
    cluster: AbstractContextManager[Any] | None,
    timeout: float | None,
    report: bool | str,
    on_finished: Callable[[Job], None],
    budget: float | None = None,
) -> list[Job]:
    """Compute the results that the folder lacks, and call ``on_finished`` as each job ends.

    ``report`` asks for the folder's page, or for one at a path. Tables that are read ahead may take
    ``budget`` bytes.
    """
    paths = (path for entry in entries for path in (entry.input, entry.reading.get("names")))
    guard = InputGuard(filter(None, paths))
    for path in out, out / SUMMARY, out / INDEX:
        guard.check(path)
    with locked(out), ExitStack() as stack:
        check_output_path(str(out / SUMMARY), [".csv"])
        pages = [out / INDEX] if _has_index(out / INDEX, report is True) else []
        if isinstance(report, str):
            pages.append(_checked_page(report, guard))
        folder = Folder(out, entries, guard)

        def summarize() -> None:
            write_summary(out / SUMMARY, folder.summary_rows())

        summarize()  # before results move, since a summary of 0.3.0 knows them only by file
        for page in dict.fromkeys(pages):
            stack.callback(_write_index, folder, page)
        stack.callback(summarize)
        jobs, written, tasks = list(folder.jobs.values()), monotonic(), _tasks(folder)
        outcomes: Iterator[JobOutcome]
        if cluster is None:
            stack.callback((supervisor := Supervisor()).end)
            outcomes = supervisor.run_all(tasks, timeout, budget)
        else:
            outcomes = on_cluster(stack.enter_context(cluster), tasks, timeout, budget)
        for done, outcome in enumerate(outcomes, 1):
            on_finished(folder.record(outcome))
            progress.report("Working on tables", done, len(jobs))
            if monotonic() > written + SUMMARY_SECONDS:
                with suppress(RoughGPUError):  # the disk may have room again by the end
                    summarize()
                written = monotonic()
    return jobs


def _tasks(folder: Folder) -> list[Task]:
    tasks, config = [], get_config()
    for number, entry in enumerate(folder.entries):
        results = {method: folder.jobs[number, method].result for method in entry.methods}
        checksums = {
            method: stored_checksum(result, entry) if result else None
            for method, result in results.items()
        }
        tasks.append(Task(number, entry, checksums, config))
    return tasks


def _has_index(path: Path, is_asked_for: bool) -> bool:
    """Whether the page is to be written. A page from an earlier run is kept up to date."""
    if is_foreign(path, f"<title>{TITLE}".encode()):
        if is_asked_for:
            raise InputError(f"{path} is not from a batch, and would be lost. Use another folder.")
        return False
    if not (is_asked_for or path.is_file()):
        return False
    require_extra(f"Keeping {path} up to date", "report", ["jinja2", "matplotlib"])
    check_output_path(str(path), [".html"])
    return True


def _checked_page(name: str, guard: InputGuard) -> Path:
    from roughgpu.report.page import ENDINGS, MARK

    guard.check(path := check_output_path(name, ENDINGS))
    if is_foreign(path, MARK):
        raise InputError(f"{path} is not from roughgpu, and would be lost. Name another page.")
    return path


def _write_index(folder: Folder, path: Path) -> None:
    from roughgpu.batches.comparison.page import write_index

    write_index(path, f"{TITLE}{folder.path.resolve().name}", folder.path, folder.summary_rows())
