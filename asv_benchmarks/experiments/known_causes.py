"""Made-up tables whose causes are known, and tables of random classes, for selection.py."""

import numpy as np

from asv_benchmarks.benchmarks.tables import planted


def _flipped(rng, is_yes, fraction):
    return is_yes ^ (rng.random(len(is_yes)) < fraction)


def _drawn(rng, log_odds):
    return rng.logistic(size=len(log_odds)) < log_odds


def fading(rng, rows):
    X = rng.standard_normal((rows, 40))
    return X, _drawn(rng, X[:, :8] @ np.linspace(1.5, 0.4, 8)), range(8)


def ball(rng, rows):
    X = rng.standard_normal((rows, 30))
    return X, _flipped(rng, np.linalg.norm(X[:, :4], axis=1) < 1.8, 0.05), range(4)


def chessboard(rng, rows):
    X = rng.uniform(0, 4, (rows, 30))
    return X, _flipped(rng, X[:, :2].astype(int).sum(axis=1) % 2 == 1, 0.1), range(2)


def parity(rng, rows):
    X = rng.integers(0, 2, (rows, 24))
    return X, _flipped(rng, X[:, :3].sum(axis=1) % 2 == 1, 0.1), range(3)


def epistasis(rng, rows):
    """The risk is high if just one of two genes is heterozygous, so neither shows alone."""
    X = rng.binomial(2, 0.5, (rows, 200))
    return X, _flipped(rng, (X[:, 0] == 1) != (X[:, 1] == 1), 0.3), range(2)


def three_rules(rng, rows):
    X = rng.integers(0, 3, (rows, 36))
    is_yes = (X[:, :6] == 0).reshape(rows, 3, 2).all(axis=2).any(axis=1)
    return X, _flipped(rng, is_yes, 0.1), range(6)


def rare_class(rng, rows):
    X = rng.standard_normal((rows, 20))
    return X, _drawn(rng, X[:, :3].sum(axis=1) - 5.3), range(3)


def proxies(rng, rows):
    """Eight columns follow the four causes loosely, and say nothing more than those do."""
    X = rng.integers(0, 4, (rows, 24))
    X[:, 4:12] = np.where(rng.random((rows, 8)) < 0.7, np.tile(X[:, :4], 2), X[:, 4:12])
    return X, _drawn(rng, X[:, :4].sum(axis=1) - 6), range(4)


def noisy_planted(rng, rows):
    return *planted(rows, noise=0.01), range(0, 48, 6)


def no_cause(rng, rows):
    return rng.standard_normal((rows, 50)), rng.random(rows) < 0.4, ()


CASES = {
    "8 fading effects": (fading, 3000),
    "a ball in 4 dimensions": (ball, 3000),
    "a chessboard": (chessboard, 4000),
    "parity of 3": (parity, 2000),
    "2 interacting genes": (epistasis, 1500),
    "3 rules of 2 conditions": (three_rules, 3000),
    "a class of 2%": (rare_class, 10_000),
    "4 causes with 8 proxies": (proxies, 5000),
    "planted, noisy": (noisy_planted, 100_000),
    "no cause": (no_cause, 2000),
}
"""For each name, the function that makes the table, and its rows."""


def made_up(seed, max_rows=None):
    """Each table's name, float matrix, classes and causes. The columns are in a random order."""
    for number, (name, (make, rows)) in enumerate(CASES.items()):
        rng = np.random.default_rng([seed, number])
        X, y, causes = make(rng, min(rows, max_rows or rows))
        order = rng.permutation(X.shape[1])
        positions = {j for j, column in enumerate(order) if column in causes}
        yield name, X[:, order].astype(float), y.astype(int), positions


def random_classes(rng, usual_cells, max_rows=50_000, max_columns=5000):
    """A matrix, classes that do not depend on it, and whether one of those is rare.

    Rows and columns are drawn evenly on a logarithmic scale. A shape with k times ``usual_cells``
    is then kept once in k times, so that large tables occur but do not take all the time.
    """
    while True:
        rows, columns = np.exp(rng.uniform(np.log([50, 5]), np.log([max_rows, max_columns])))
        if rng.random() * rows * columns < usual_cells:
            break
    shape = round(rows), round(columns)
    if rng.random() < 1 / 3:
        X = rng.standard_normal(shape, np.float32)
    else:  # from 2 to 12 values a column, even or skewed
        draws = rng.random(shape, np.float32) ** rng.choice([1, 3])
        X = (draws * rng.integers(2, 13, shape[1], np.uint8)).astype(np.uint8)
    y, has_rare = rng.integers(0, rng.integers(2, 7), shape[0]), rng.random() < 1 / 3
    if has_rare:
        n_rare = max(round(shape[0] * rng.uniform(0.002, 0.03)), 2)
        y = np.where(rng.permutation(shape[0]) < n_rare, -1, y * (rng.random() < 0.5))
    return X, y, has_rare
