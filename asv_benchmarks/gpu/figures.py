"""Every GPU figure, the most telling first, beside the cpu backend of the same machine.

Each is printed as a line of JSON as soon as it is known, so a run that is stopped loses none. One
that fails has an ``error``, and the others go on. Times are in seconds. Every primitive ends in a
copy to the host, so wall time includes all of its kernels.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
import traceback
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import find_spec
from unittest import mock

import numpy as np

import roughgpu as rg
from asv_benchmarks.benchmarks import tables
from asv_benchmarks.benchmarks.methods import Methods
from asv_benchmarks.benchmarks.primitives import Primitives
from asv_benchmarks.experiments import batches
from asv_benchmarks.experiments.targets import TINY
from asv_benchmarks.measure import best_time, best_times
from roughgpu.backends import dispatch
from roughgpu.backends.gpu import check, health, residence

HEADLINE = "headline"
METHODS = "a tenth, upload included"
WARMING_ROWS = 100_000
PEER_ROWS = 50_000
"""fast-select keeps every distance on the GPU, which for these rows takes 10 GB."""


class Figures:
    """Makes each table once, and only when a figure needs it."""

    def __init__(self, rows, seconds):
        self._rows, self._seconds = rows, seconds

    def __iter__(self):
        """The group and name of each figure, and what measures it."""
        yield HEADLINE, "cold upload", self._cold_upload
        yield HEADLINE, "exact reduct, planted", lambda: self._reduct(self._planted)
        yield HEADLINE, "exact reduct, noisy", lambda: self._reduct(self._noisy)
        yield HEADLINE, "from host arrays to the exact reduct", self._end_to_end
        yield HEADLINE, "building from a device array", lambda: self._building(self._planted)
        for method in "entropy", "significant":
            yield HEADLINE, f"{method}, noisy", lambda name=method: self._reduct(self._noisy, name)
        yield HEADLINE, "ReliefF, a hundredth of the rows", self._relieff
        yield HEADLINE, "ReliefF, beside fast-select's CUDA", self._relieff_beside_peer
        yield HEADLINE, "building from floats, a tenth of the rows", self._building_floats
        for data in "one-hot", "inconsistent":
            for method in "resemblance", "entropy":
                measure = partial(self._reduct_of_a_tenth, data, method)
                yield HEADLINE, f"{method}, {data}, a tenth of the rows", measure
        yield HEADLINE, "a new process and a tiny table", _start_up
        yield HEADLINE, "a batch, reading ahead and not", self._batch
        yield "kernels", "longest launches", self._kernels
        for name in Methods.names():
            yield METHODS, name, partial(self._with_upload, name)
        yield from self._group("primitives", Primitives, lambda: self._planted)
        skewed = partial(tables.skewed, self._rows // 10)
        yield from self._group("skewed, a tenth", Primitives, skewed)

    @cached_property
    def _planted(self):
        return tables.planted(self._rows)

    @cached_property
    def _noisy(self):
        X, y = self._planted
        return X, tables.with_noise(y, np.random.default_rng(1), 0.01)

    @cached_property
    def _methods(self):
        return Methods().use("cpu", tables.planted(self._rows // 10))

    def _cold_upload(self):
        """The first table of the process, once CUDA has started, with empty pools."""
        from asv_benchmarks.gpu.kernels import timed

        table = tables.build("cpu", *self._planted).encoded
        seconds = timed(partial(dispatch.load, "cuda", table, rg.get_config()))
        return {"cuda": seconds, "bytes": table.nbytes}

    def _reduct(self, arrays, method="resemblance"):
        """Of a table that is on the device already."""
        few = tables.build("cpu", *(array[: len(array) // 1000 + 64] for array in arrays))
        for name in "cuda", "cpu":
            rg.reduce(few, method, backend=name)  # which compiles
        table = tables.build("cpu", *arrays)
        dispatch.load("cuda", table.encoded, rg.get_config())
        works = [partial(rg.reduce, table, method, backend=name) for name in ("cuda", "cpu")]
        reducts = []
        figure = self._beside(*(lambda work=work: reducts.append(work()) for work in works))
        if any(replace(reduct, backend="cuda") != reducts[0] for reduct in reducts):
            raise AssertionError("cuda and cpu disagree")
        return figure

    def _reduct_of_a_tenth(self, data, method):
        return self._reduct(tables.GENERATORS[data](self._rows // 10), method)

    def _end_to_end(self):
        def work(name):
            rg.reduce(tables.build(name, *self._planted), "resemblance", backend=name)

        return self._beside(partial(work, "cuda"), partial(work, "cpu"))

    def _building(self, arrays):
        from asv_benchmarks.gpu.kernels import timed

        on_device = partial(tables.build, "cuda", *_moved(arrays))
        on_device()
        return self._beside(partial(timed, on_device), partial(tables.build, "cpu", *arrays))

    def _building_floats(self):
        X = np.random.default_rng(0).standard_normal((self._rows // 10, 50), np.float32)
        return self._building((X, X[:, 0] + X[:, 1] > 0))

    def _relieff(self):
        """On cpu, a million rows would take most of the time that there is."""
        return {"cuda": best_time(_relieff_of(tables.planted(self._rows // 100)), 0, least=1)}

    def _relieff_beside_peer(self):
        if not find_spec("fast_select"):
            return {"skipped": "fast-select is not installed"}
        from fast_select import ReliefF

        from roughgpu_kernels.cuda.pairs import all_pairs

        X, y = tables.planted(min(self._rows // 10, PEER_ROWS))
        peer = partial(ReliefF(n_neighbors=10, backend="gpu").fit, X, y)
        with all_pairs().compiling():
            works = {"cuda": _relieff_of((X, y)), "peer": peer}
            return {name: best_time(work, 0, least=1) for name, work in works.items()}

    def _batch(self):
        seconds = batches.reading_ahead(self._rows // 50)
        if not seconds["equal"]:
            raise AssertionError("reading ahead changes the reducts")
        return {"cuda": seconds["reading ahead"], "peer": seconds["in turn"]}

    def _with_upload(self, name):
        """A method on a table that is on the host at first, and where ``auto`` takes it."""
        group, table = self._methods, self._methods.table

        def work(backend):
            group.name, group.table = backend, replace(table, encoded=replace(table.encoded))
            group.works()[name]()

        works = [partial(work, backend) for backend in ("cuda", "cpu")]
        best_times(works, 1)  # which compiles
        figure = self._beside(*works)
        work("auto")
        is_uploaded = residence.device_holding(group.table.encoded) is not None
        return figure | {"auto": "cuda" if is_uploaded else "cpu"}

    def _kernels(self):
        from asv_benchmarks.gpu.kernels import copy_rate, longest_launches

        group = Primitives().use("cuda", self._planted)
        rate, longest = (
            copy_rate(group.backend.table.codes),
            longest_launches(group.works().values()),
        )
        kernels = {
            kernel: {"cuda": seconds, "bytes": n_bytes, "share of a copy": n_bytes / seconds / rate}
            for kernel, (seconds, n_bytes) in longest.items()
        }
        return {"bytes a second of a copy": rate, "kernels": kernels}

    def _group(self, title, group, make_arrays):
        """Each benchmark of an asv group. The cpu side is warmed up on a few rows."""
        works = {}

        def measure(name):
            if not works:
                arrays = make_arrays()
                works["few"] = (
                    group().use("cpu", [array[:WARMING_ROWS] for array in arrays]).works()
                )
                works["cpu"] = group().use("cpu", arrays).works()
                works["cuda"] = group().use("cuda", _moved(arrays)).works()
            works["few"][name]()
            works["cuda"][name]()
            return self._beside(works["cuda"][name], works["cpu"][name])

        for name in group.names():
            yield title, name, partial(measure, name)

    def _beside(self, on_cuda, on_cpu):
        """The best time of each. Work that is slower than the time for a figure runs once."""
        works = {"cuda": on_cuda, "cpu": on_cpu}
        firsts = dict(zip(works, best_times(works.values(), 1), strict=True))
        return {
            name: first if first > self._seconds else best_time(works[name], self._seconds, least=1)
            for name, first in firsts.items()
        }


def _relieff_of(arrays):
    """From the arrays, as the peer starts."""
    return lambda: rg.rank_attributes(tables.build("cuda", *arrays), "relieff", backend="cuda")


def _moved(arrays):
    """On the device, in the order that they have on the host."""
    from roughgpu_kernels.cuda.memory import to_device

    return [to_device(array.T).T for array in arrays]


def _start_up():
    def seconds(backend):
        code = f"import roughgpu as rg; rg.set_config(backend={backend!r}); {TINY}"
        return best_times([partial(subprocess.run, [sys.executable, "-c", code], check=True)], 2)[0]

    return {name: seconds(name) for name in ("cuda", "cpu", "numpy")}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on each figure")
    given = parser.parse_args(argv)
    if problem := health.problem_before_check():
        sys.exit(f"There is no GPU to measure: {problem.reason}")
    figures = iter(Figures(given.rows, given.seconds))
    if failures := check.failures():  # one wrong kernel should not cost the others' figures
        figures = itertools.chain(
            [(HEADLINE, "the check against numpy", partial(_fail, failures))], figures
        )
    with mock.patch.object(check, "failures", list):
        return _print_each(figures)


def _fail(failures):
    raise AssertionError(", ".join(failures))


def _print_each(figures):
    n_failed, start = 0, time.monotonic()
    for group, name, measure in figures:
        try:
            found = measure()
        except Exception as error:
            traceback.print_exc()
            found, n_failed = {"error": f"{type(error).__name__}: {error}"}, n_failed + 1
        ended = round(time.monotonic() - start, 1)
        print(json.dumps({"group": group, "name": name, **found, "ended": ended}), flush=True)
    return 1 if n_failed else 0


if __name__ == "__main__":
    sys.exit(main())
