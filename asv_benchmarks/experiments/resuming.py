"""Times a reduction from an earlier result beside a fresh one, after 1% more rows were appended.

The noisy planted table is cut into its first rows and the last hundredth. It is drawn with several
seeds, since which noise an exact reduct keeps is a matter of chance, and often changes.
"""

from functools import partial

import roughgpu as rg
from asv_benchmarks.benchmarks.tables import planted
from asv_benchmarks.measure import best_times

N_ROWS, N_NEW = 1_000_000, 10_000
METHODS = ("resemblance", "entropy", "auto")
N_SEEDS = 5


def compare(X, y):
    """For each method: whether its attributes stay, and the seconds afresh and from the start."""
    table = rg.DecisionTable.from_arrays(X[:N_ROWS], y[:N_ROWS])
    longer = table.append(X[N_ROWS:], y[N_ROWS:])
    for method in METHODS:
        earlier = rg.reduce(table, method)
        searches = [partial(rg.reduce, longer, method, start=start) for start in (None, earlier)]
        fresh, resumed = (search().to_dict() | {"proof": None} for search in searches)
        assert fresh == resumed
        yield method, {*fresh["attributes"]} == {*earlier}, *best_times(searches, 5)


def main():
    print("| Seed | Method | Attributes | Afresh | From the earlier result | Ratio |")
    print("|---|---|---|--:|--:|--:|")
    for seed in range(N_SEEDS):
        for method, is_same, fresh, resumed in compare(*planted(N_ROWS + N_NEW, 0.01, seed)):
            print(
                f"| {seed} | `{method}` | {'stay' if is_same else 'change'} "
                f"| {1000 * fresh:.0f} ms | {1000 * resumed:.0f} ms | {resumed / fresh:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
