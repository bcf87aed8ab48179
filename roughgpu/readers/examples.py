"""The example tables, which need no file."""

import numpy as np
import pandas as pd


def breast_cancer() -> pd.DataFrame:
    """Wolberg, Street and Mangasarian's Breast Cancer Wisconsin (Diagnostic), from scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer(as_frame=True)
    return tumours.data.assign(diagnosis=tumours.target_names[tumours.target])


def digits() -> pd.DataFrame:
    from sklearn.datasets import load_digits

    return load_digits(as_frame=True).frame.rename(columns={"target": "digit"}).astype(int)


def noisy() -> pd.DataFrame:
    """A made-up table whose names give the answer away: 3 causes, an echo of one, and noise.

    The class says whether ``cause_a + cause_b * cause_c`` is positive, and is wrong in 5% of rows.
    """
    n_rows, n_noise = 20_000, 46
    rng = np.random.RandomState(0)  # whose numbers, unlike a Generator's, stay the same for ever
    a, b, c, blur, *noise = rng.standard_normal((4 + n_noise, n_rows))
    columns = {f"noise_{n}": column for n, column in enumerate(noise, 1)}
    columns |= {"echo_of_a": a + blur, "cause_a": a, "cause_b": b, "cause_c": c}
    is_positive = (a + b * c > 0) ^ (rng.random_sample(n_rows) < 0.05)
    return pd.DataFrame(columns | {"class": np.where(is_positive, "yes", "no")})
