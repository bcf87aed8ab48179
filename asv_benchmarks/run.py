"""Runs the asv suite without asv, and prints each benchmark's time and extra memory."""

import argparse
import itertools

from asv_benchmarks.benchmarks import tables
from asv_benchmarks.benchmarks.methods import AllPairs, Methods, Searches
from asv_benchmarks.benchmarks.primitives import Primitives
from asv_benchmarks.measure import best_time, extra_memory, machine

GROUPS = {group.__name__.lower(): group for group in (Primitives, Methods, Searches, AllPairs)}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--only", nargs="+", help="the names of some benchmarks")
    parser.add_argument("--backend", nargs="+", choices=Methods.params[0])
    parser.add_argument("--rows", nargs="+", type=int)
    parser.add_argument("--data", nargs="+", choices=tables.GENERATORS)
    given = parser.parse_args(argv)

    print(machine())
    for group in map(GROUPS.get, given.group):
        asked = zip((given.backend, given.rows, given.data), group.params, strict=True)
        for backend, rows, data in itertools.product(*(chosen or usual for chosen, usual in asked)):
            try:
                works = group().use(backend, tables.prepare(backend, rows, data)).works()
            except NotImplementedError:
                continue
            for name in (name for name in works if name in (given.only or works)):
                seconds, memory = best_time(works[name], 0.2, least=1), extra_memory(works[name])
                print(
                    f"{backend:6}{rows:12,} {data:13}{name:28}"
                    f"{1000 * seconds:11.2f} ms{memory / 1e6:9.1f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
