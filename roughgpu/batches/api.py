"""``batch``: many tables and methods into a folder."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from importlib.machinery import ModuleSpec
from numbers import Real
from pathlib import Path
from typing import Any

from roughgpu.backends.config import BackendName, config_context, get_config
from roughgpu.batches.folder import Job
from roughgpu.batches.inputs import SUMMARY, check_apart, entries
from roughgpu.batches.options import plain
from roughgpu.batches.overview import Batch, failure
from roughgpu.batches.run import run_batch
from roughgpu.batches.summary import read_summary
from roughgpu.distributed import dask_cluster
from roughgpu.errors import InputError, check_integer
from roughgpu.results.base import require_report
from roughgpu.utils.choices import without_none

MAX_WORKERS = 1024


def batch(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    method: Any = None,
    *,
    evaluate: bool = False,
    classifiers: str | Iterable[str] | None = None,
    rules: Mapping[str, Any] | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    rng: int | None = None,
    max_rows: int | None = None,
    split_weights: bool = False,
    fidelity: bool | None = None,
    timeout: float | None = None,
    read_ahead: float | None = None,
    report: bool | str | os.PathLike[str] = False,
    workers: int | None = None,
    gpus: bool = False,
    scheduler: str | None = None,
    on_result: Callable[[dict[str, Any]], object] | None = None,
    backend: BackendName | None = None,
    **options: Any,
) -> Batch:
    """Reduce many tables into a folder, and cross-validate each method if asked.

    A rerun does only what is missing, failed or changed. The work is done in other processes, so
    whatever fails does so alone. A script needs no ``if __name__ == "__main__"``.

    Parameters
    ----------
    inputs : path-like or list of path-like
        Files, folders, patterns, ``uci:`` tables, or ``.toml`` manifests, whose options overrule
        those given here.
    out : path-like
        The folder of the results.
    method : str, list of str or dict, default "auto"
        Methods of :func:`reduce` and, with ``evaluate``, of :func:`rank_attributes`. A dict gives
        them by label, as ``{"exact": "entropy", "few": {"method": "entropy", "tolerance": 0.05}}``.
    evaluate : bool, default False
        Whether to cross-validate as :func:`evaluate` does, with the same folds for all methods.
    classifiers : str or list of str, default ("naive_bayes", "tree")
        As in :func:`evaluate`.
    rules : dict, optional
        As in :func:`evaluate`.
    folds : int, default 5
        The number of folds.
    repeats : int, default 1
        How many times to cross-validate, each time with the next seed.
    rng : int, default 0
        The seed of the first repeat. It is a number, since each result records it.
    max_rows : int, optional
        Cross-validate a longer table on a random sample of so many rows.
    split_weights : bool, default False
        As in :func:`evaluate`.
    fidelity : bool, optional
        As in :func:`evaluate`.
    timeout : float, optional
        The seconds allowed for reading a table, for its baselines, and for each method. The time
        that Numba takes to compile does not count.
    read_ahead : float, optional
        The gigabytes for reading the next tables early; by default, half of what is free.
    report : bool or path-like, default False
        Whether to write ``index.html`` in the folder, or the path of that page.
    workers : int, optional
        The number of Dask workers to start on this machine.
    gpus : bool, default False
        Whether to start a worker for each GPU, on the ``cuda`` backend.
    scheduler : str, optional
        The address of a Dask scheduler whose workers do the work.
    on_result : callable, optional
        It is given the summary's row of each new result or failure, as that comes. Without it,
        failures give one warning at the end.
    backend : {"auto", "numpy", "cpu", "cuda"}, optional
        Where to compute. By default, as configured.
    **options
        Options of :func:`read_table`, and of the methods, each for the methods that take it.

    Returns
    -------
    Batch
        How many results were done, unchanged and failed, and a row for each.

    Examples
    --------
    >>> import roughgpu as rg
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table, out = pathlib.Path(folder, "toy.csv"), pathlib.Path(folder, "results")
    ...     _ = table.write_text("a,b,class\\n" + "0,0,no\\n0,1,yes\\n1,0,no\\n1,1,yes\\n" * 5)
    ...     run = rg.batch(table, out, ["entropy", "gini"], evaluate=True, repeats=2)
    >>> run.to_frame()[["table", "method", "attributes", "accuracy"]]
      table   method attributes  accuracy
    0   toy  entropy          b       1.0
    1   toy     gini          b       1.0
    """
    asked = {"method": method, "evaluate": evaluate, "classifiers": classifiers, "rules": rules}
    asked |= {"folds": folds, "repeats": repeats, "seed": rng, "max_rows": max_rows}
    asked |= {"split_weights": split_weights or None, "fidelity": fidelity}
    defaults = without_none(asked | options)
    if "decision" in options:  # for which None is a value
        defaults["decision"] = options["decision"]
    folder, sources = Path(os.path.expanduser(_path(out, "out"))), _sources(inputs)
    page = report if isinstance(report, bool) else _path(report, "report")

    def on_finished(job: Job) -> None:
        if on_result and job.status != "unchanged":
            on_result(job.summary_row())

    with config_context(backend=dask_cluster.backend_for(gpus, backend)):
        if timeout is not None and not (isinstance(timeout, Real) and 0 < timeout < 1e9):
            raise InputError(
                f"timeout (--timeout) is a number of seconds above 0, not {timeout!r}."
            )
        can_read_ahead = not scheduler and (not workers or get_config().backend == "cuda")
        budget = _budget(read_ahead, can_read_ahead)
        if page:
            require_report()
        read_summary(folder / SUMMARY)  # which refuses a file of the user's
        check_apart(folder, sources)
        cluster = _cluster(workers, gpus, scheduler)
        tables = entries(sources, plain(defaults))
        jobs = run_batch(tables, folder, cluster, timeout, page, on_finished, budget)

    counts, rows = Counter(job.status for job in jobs), tuple(job.summary_row() for job in jobs)
    if counts["failed"] and on_result is None:
        first = next(failure(row) for row in rows if row["status"] == "failed")
        message = f"{counts['failed']:,} of {len(rows):,} results failed. The first is of {first}"
        warnings.warn(message, stacklevel=2)
    return Batch(folder, counts["done"], counts["unchanged"], counts["failed"], rows)


def _path(path: Any, name: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {type(path).__name__}.")
    return os.fsdecode(path)


def _sources(inputs: Any) -> list[str]:
    is_many = isinstance(inputs, Iterable) and not isinstance(inputs, str | Mapping)
    sources = list(inputs) if is_many and not hasattr(inputs, "columns") else [inputs]
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        raise InputError(
            "A batch takes the paths of one or more tables. Save a frame to a file first."
        )
    return [os.fsdecode(source) for source in sources]


def _budget(gigabytes: float | None, can_read_ahead: bool) -> float | None:
    if gigabytes is None:
        return None
    if not (isinstance(gigabytes, Real) and 0 <= gigabytes < 1e9):
        raise InputError(
            f"read_ahead (--read-ahead) is a number of gigabytes from 0, not {gigabytes!r}."
        )
    if gigabytes and not can_read_ahead:
        raise InputError("Only this machine's workers on cuda read ahead. Leave --read-ahead out.")
    return gigabytes * 1e9


def _cluster(
    workers: int | None, gpus: bool, scheduler: str | None
) -> AbstractContextManager[Any] | None:
    if workers is not None:
        workers = check_integer("workers", workers, 1, MAX_WORKERS)
    cluster = dask_cluster.asked_for(workers, gpus, scheduler)
    return cluster if cluster is None or scheduler else _without_main_script(cluster)


@contextmanager
def _without_main_script(cluster: AbstractContextManager[Any]) -> Iterator[Any]:
    """Keep ``multiprocessing`` from running the user's script again in each worker.

    It skips a main module whose name is ``__main__``. That name stays while the cluster lives,
    because a worker that dies is started anew.
    """
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        with cluster as client:
            yield client
    finally:
        main.__spec__ = spec
