"""The ways of selecting columns that selection.py compares, each in a process of its own.

A selector takes a float matrix and classes from 0, and gives the positions of the columns kept.
"""

import math
import multiprocessing
import time
import warnings
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

import roughgpu as rg

CORES = cpu_count()
MDR_WORK = 10**8
"""MDR tries the orders at which rows times sets of columns stay within this."""


class UnsuitedError(Exception):
    """A selector does not take this kind of table."""


def ours(method, X, y):
    with rg.config_context(backend="cpu"):
        table = rg.DecisionTable.from_arrays(X, y)
        return [table.attributes.index(name) for name in rg.reduce(table, method)]


def lightgbm_model(**options):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_jobs=CORES, random_state=0, verbose=-1, **options)


def lightgbm_gain(X, y):
    """The columns with more gain than any probe, which is a shuffled copy of a column."""
    probes = np.random.default_rng(0).permuted(X, axis=0)
    model = lightgbm_model(importance_type="gain").fit(np.hstack([X, probes]), y)
    gains, of_probes = np.split(model.feature_importances_, 2)
    return np.flatnonzero(gains > of_probes.max())


def boruta(X, y):
    """The confirmed columns, and the undecided ones that beat the shadows in the median round."""
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(max_depth=7, class_weight="balanced", n_jobs=CORES)
    search = BorutaPy(forest, n_estimators=50, max_iter=25, random_state=0).fit(X, y)
    return np.flatnonzero(search.support_ | search.support_weak_)


def mdfs_pairs(X, y):
    import mdfs

    _require_two_classes(y)
    X, y = np.asfortranarray(X), y.astype(np.intc)
    result = mdfs.run(X, y, dimensions=2, discretizations=10, seed=0)
    return result["relevant_variables"]


def mdr(X, y):
    """The interaction of up to three columns that does best in MDR's own cross-validation."""
    from fast_select import MDR

    _require_two_classes(y)
    genotypes = np.column_stack([_three_levels(column) for column in X.T])
    orders = [k for k in (1, 2, 3) if k == 1 or len(X) * math.comb(X.shape[1], k) <= MDR_WORK]
    models = [MDR(k, cv=5, backend="cpu").fit(genotypes, y) for k in orders]
    return max(models, key=lambda model: model.best_mean_testing_ba_).best_interaction_


def _require_two_classes(y):
    if y.max() > 1:
        raise UnsuitedError("two classes only")


def _three_levels(column):
    values, ranks = np.unique(column, return_inverse=True)
    if len(values) <= 3:
        return ranks
    return np.digitize(column, np.quantile(column, [1 / 3, 2 / 3]), right=True)


SELECTORS = {
    "`auto`": ("roughgpu", partial(ours, "auto")),
    "`resemblance`": ("roughgpu", partial(ours, "resemblance")),
    "LightGBM's gain": ("lightgbm", lightgbm_gain),
    "Boruta": ("boruta", boruta),
    "MDFS": ("mdfs", mdfs_pairs),
    "MDR": ("fast_select", mdr),
}
"""For each name, the module that it needs and its function."""


class Answer(NamedTuple):
    kept: set[int] | None
    seconds: float = math.nan
    failure: str = ""
    """Why there is no answer."""


class Runner:
    """Runs a selector in a child process, which is warmed up first, and stopped at a time limit."""

    def __init__(self, name, limit):
        self._name, self._limit, self._process = name, limit, None

    def __call__(self, X, y):
        if not find_spec(SELECTORS[self._name][0]):
            return Answer(None, failure="not installed")
        try:
            if self._process is None:
                self._start()
            self._pipe.send((X, y))
            if self._pipe.poll(self._limit):
                return self._pipe.recv()
            failure = f"cut off at {self._limit:g} s"
        except (EOFError, OSError):
            failure = "crashed"
        self.close()
        return Answer(None, failure=failure)

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._name, far_end), daemon=True)
        self._process.start()
        far_end.close()
        self._pipe.recv()

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(name, pipe):
    warnings.simplefilter("ignore")
    module, select = SELECTORS[name]
    X = np.random.default_rng(0).integers(0, 3, (300, 6)).astype(float)
    select(X, (X[:, 0] > 0).astype(int))
    pipe.send("ready")
    while True:
        X, y = pipe.recv()
        try:
            if module == "roughgpu":  # which kernels are compiled or loaded depends on the table
                select(X, y)
            start = time.perf_counter()
            kept = select(X, y)
            pipe.send(Answer({int(j) for j in kept}, time.perf_counter() - start))
        except UnsuitedError as error:
            pipe.send(Answer(None, failure=str(error)))
        except Exception as error:
            pipe.send(Answer(None, failure=f"failed with {type(error).__name__}"))
