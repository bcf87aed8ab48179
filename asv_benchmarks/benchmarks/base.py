"""What the benchmarks of primitives and methods share."""

import hashlib
import inspect

import roughgpu as rg
from roughgpu.backends import dispatch

from . import tables


class _Benchmark:
    """Gives each ``run_*`` method of a subclass a ``time_*`` and a ``peakmem_*`` benchmark."""

    params = (["numpy", "cpu", "cuda"], [100_000, 1_000_000], ["planted", "noisy"])
    param_names = ("backend", "rows", "data")
    rounds, repeat, timeout = 1, (5, 10, 1.0), 600

    def __init_subclass__(cls):
        for name, run in list(vars(cls).items()):
            if name.startswith("run_"):
                for kind in ("time", "peakmem"):
                    setattr(cls, name.replace("run", kind, 1), _named(run, kind))

    def setup(self, backend, rows, data):
        self.use(backend, tables.prepare(backend, rows, data))
        rg.set_config(backend=backend)

    def use(self, backend, arrays):
        self.name, self.arrays, self.table = backend, arrays, tables.build(backend, *arrays)
        self.backend = dispatch.load(backend, self.table.encoded, rg.get_config())
        return self

    @classmethod
    def names(cls):
        return [name.removeprefix("run_") for name in vars(cls) if name.startswith("run_")]

    def works(self):
        """Each benchmark by its name, for those who run them without asv."""
        return {name: self._configured(getattr(self, f"run_{name}")) for name in self.names()}

    def _configured(self, run):
        def work():
            with rg.config_context(backend=self.name):
                run()

        return work


def _named(run, kind):
    def benchmark(self, *params):
        run(self)

    benchmark.__name__, benchmark.version = run.__name__.replace("run", kind, 1), _version(run)
    return benchmark


def _version(run):
    """asv drops the history of a benchmark whose code changes, and sees only the wrapper's."""
    return hashlib.sha256(inspect.getsource(run).encode()).hexdigest()
