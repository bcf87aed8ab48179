"""The results of an evaluation, and of measuring fidelity."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughgpu.formatting import escape, pluralize
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult, Result
from roughgpu.results.sections import Section, note_sections
from roughgpu.utils.pickles import public

FIDELITY_TITLE = "Fidelity of distances; JB (Jarque-Bera) tests only whether they are normal"
FIDELITY_HEADER = "correlation", "JB before", "p", "JB after", "p"


@public
class Normality(NamedTuple):
    """The Jarque-Bera test of whether the distances between rows are normally distributed.

    Attributes
    ----------
    statistic : float
        The statistic, which grows with skewness and excess kurtosis.
    p_value : float
        A small value says that the distances are not normal.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> round(rg.fidelity(table, "x0").normality_after.p_value, 2)
    0.61
    """

    statistic: float
    p_value: float


class _FidelityFields(NamedTuple):
    correlation: float
    normality_before: Normality
    normality_after: Normality
    pairs: int


@public
class Fidelity(Result, _FidelityFields):
    """How well some attributes keep the distances between rows, from :func:`fidelity`.

    It is a named tuple. A figure is NaN if the distances that it needs are all equal. ``to_frame``
    gives the figures as one row.

    Attributes
    ----------
    correlation : float
        Pearson's correlation of the distances by all attributes with those by the chosen ones.
    normality_before, normality_after : Normality
        The test of the distances by all attributes, and by the chosen ones.
    pairs : int
        The number of pairs of rows, by weight.

    Examples
    --------
    >>> import roughgpu as rg
    >>> rows = [[0, "a"], [1, "a"], [1, "b"], [1, "b"]]
    >>> table = rg.DecisionTable.from_arrays(rows, ["no", "yes", "yes", "no"])
    >>> round(rg.fidelity(table, "x0").correlation, 2)
    1.0
    """

    def to_dict(self) -> dict[str, Any]:
        def known(number: float) -> float | None:
            return None if math.isnan(number) else number

        tests = {"before": self.normality_before, "after": self.normality_after}
        return {"correlation": known(self.correlation), "pairs": self.pairs} | {
            f"normality_{when}": dict(zip(test._fields, map(known, test), strict=True))
            for when, test in tests.items()
        }

    def _frame_data(self) -> list[dict[str, float]]:
        names = "statistic_before", "p_value_before", "statistic_after", "p_value_after"
        tests = dict(zip(names, (*self.normality_before, *self.normality_after), strict=True))
        return [{"correlation": self.correlation, **tests, "pairs": self.pairs}]

    def _sections(self, max_rows: int) -> Iterator[Section]:
        yield Section(FIDELITY_TITLE, [FIDELITY_HEADER, self._display_row()], ">>>>>")

    def _display_row(self) -> tuple[str, ...]:
        tests = (f"{figure:.3g}" for figure in (*self.normality_before, *self.normality_after))
        return f"{self.correlation:.4f}", *tests


@public
class Score(NamedTuple):
    """How one classifier did, with every row predicted by the fold that left it out.

    Attributes
    ----------
    accuracy : float
        The fraction of rows that were right.
    balanced_accuracy : float
        The mean over the classes of the fraction of their rows that were right.
    by_fold : tuple of float
        The accuracy in each fold.
    seconds : float
        The mean time of a fold to learn and predict.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
    >>> [score.accuracy for score in selection.scores.values()]
    [1.0, 1.0]
    """

    accuracy: float
    balanced_accuracy: float
    by_fold: tuple[float, ...]
    seconds: float

    @property
    def deviation(self) -> float:
        """The sample standard deviation of the accuracy among the folds.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> round(rg.Score(0.8, 0.8, by_fold=(0.7, 0.8, 0.9), seconds=0).deviation, 2)
        0.1
        """
        return statistics.stdev(self.by_fold)


@public
class Selection(NamedTuple):
    """How one way of selecting attributes did in an :class:`Evaluation`.

    Attributes
    ----------
    attributes : tuple of str
        What it keeps of the whole table. The scores are of what it kept in each fold.
    by_fold : tuple of tuple of str
        What it kept in each fold.
    seconds : float
        The mean time of a fold to select.
    scores : dict of str to Score
        The score of each classifier.
    fidelity : Fidelity or None
        The fidelity of ``attributes``, if it was measured.
    method : str or None
        The method that was asked for.
    method_taken : str or None
        The method that gave ``attributes``. It differs from ``method`` only for ``"auto"``.
    taken_by_fold : tuple of str
        The method that each fold took.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
    >>> selection.by_fold
    (('x0',), ('x0',))
    """

    attributes: tuple[str, ...]
    by_fold: tuple[tuple[str, ...], ...]
    seconds: float
    scores: Mapping[str, Score]
    fidelity: Fidelity | None
    method: str | None = None
    method_taken: str | None = None
    taken_by_fold: tuple[str, ...] = ()

    @property
    def n_attributes(self) -> float:
        """The mean number of attributes that a fold kept.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.n_attributes
        1.0
        """
        return statistics.fmean(map(len, self.by_fold))

    @property
    def stability(self) -> float:
        """The mean Jaccard index of what two folds kept, which is 1 if all kept the same.

        Returns
        -------
        float

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.stability
        1.0
        """
        pairs = itertools.combinations(map(set, self.by_fold), 2)
        return statistics.fmean(len(a & b) / len(a | b) if a | b else 1 for a, b in pairs)

    @property
    def frequency(self) -> dict[str, int]:
        """The number of folds that kept each attribute, if any did; the commonest first.

        Returns
        -------
        dict of str to int

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.frequency
        {'x0': 2}
        """
        return dict(Counter(itertools.chain(*self.by_fold)).most_common())

    def to_dict(self) -> dict[str, Any]:
        """The fields, ``n_attributes`` and ``stability`` as plain data for JSON.

        Returns
        -------
        dict

        Examples
        --------
        >>> import roughgpu as rg
        >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
        >>> selection = rg.evaluate(table, "resemblance", folds=2)["resemblance"]
        >>> selection.to_dict()["stability"]
        1.0
        """
        fields = self._asdict()
        if self.method is None:  # the three fields of the methods are unknown in a pickle of 0.3.0
            fields = {name: fields[name] for name in fields if name not in self._field_defaults}
        return fields | {
            "n_attributes": self.n_attributes,
            "stability": self.stability,
            "scores": {name: score._asdict() for name, score in self.scores.items()},
            "fidelity": self.fidelity and self.fidelity.to_dict(),
        }


@public
@dataclass(frozen=True, repr=False)
class Evaluation(PlottedResult):
    """The cross-validated accuracy after each selection, from :func:`evaluate`.

    ``evaluation[label]`` is a :class:`Selection`. ``to_frame`` has a row for each selection and
    classifier.

    Attributes
    ----------
    selections : dict of str to Selection
        The selections by label. The first is ``"all attributes"``.
    decision : str
        The name of the decision.
    rows : int
        The number of rows *by weight*, like ``Reduct.total_weight`` and unlike ``Reduct.rows``.
    folds : int
        The number of folds.
    notes : tuple of str
        What to know before relying on the result.
    split_weights : bool
        Whether the copies of a weighted row were divided among the folds.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> list(rg.evaluate(table, "resemblance", folds=2).selections)
    ['all attributes', 'resemblance']
    """

    selections: Mapping[str, Selection]
    decision: str
    rows: int
    folds: int
    notes: tuple[str, ...]
    split_weights: bool = False

    def __getitem__(self, label: str) -> Selection:
        return self.selections[label]

    def _frame_data(self) -> list[dict[str, Any]]:
        return [
            {
                "method": label,
                "classifier": classifier,
                "accuracy": score.accuracy,
                "balanced_accuracy": score.balanced_accuracy,
                "deviation": score.deviation,
                "attributes": selection.n_attributes,
                "stability": selection.stability,
                "selection_seconds": selection.seconds,
                "classifier_seconds": score.seconds,
                "method_taken": selection.method_taken,
            }
            for label, selection in self.selections.items()
            for classifier, score in selection.scores.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        selections = {label: selection.to_dict() for label, selection in self.selections.items()}
        return vars(self) | {"selections": selections}

    def _sections(self, max_rows: int) -> Iterator[Section]:
        folds = f"{self.folds:,} folds of {pluralize(self.rows, 'row')}"
        yield Section(f"Accuracy for {self.decision!r}, by {folds}", draw=self._draw)
        scores: list[tuple[str, ...]] = [
            ("selection", "classifier", "accuracy %", "± over folds", "balanced %", "seconds")
        ]
        sizes = [("selection", "attributes", "stability", "seconds")]
        fidelities: list[tuple[str, ...]] = [("selection", *FIDELITY_HEADER)]
        for label, selection in self.selections.items():
            label = escape(label)
            size, stability = f"{selection.n_attributes:.1f}", f"{selection.stability:.2f}"
            sizes.append((label, size, stability, f"{selection.seconds:.3f}"))
            for name, score in selection.scores.items():
                fractions = score.accuracy, score.deviation, score.balanced_accuracy
                percentages = (f"{100 * fraction:.1f}" for fraction in fractions)
                scores.append((label, name, *percentages, f"{score.seconds:.3f}"))
            if selection.fidelity:
                fidelities.append((label, *selection.fidelity._display_row()))
        tested = "rows that neither they nor the selection have seen"
        if self.split_weights:
            tested = "copies of rows, of which they and the selection may have seen other copies"
        if len(scores) > 1:
            yield Section(f"Classifiers, on {tested}", scores, "<<>>>>")
        title = "Selections, in the mean fold; stability is 1 if all folds keep the same"
        yield Section(title, sizes, "<>>>")
        if choices := list(self._choices()):
            yield Section(paragraphs=choices)
        if len(fidelities) > 1:
            yield Section(FIDELITY_TITLE, fidelities, "<>>>>>")
        yield from note_sections(self.notes)

    def _choices(self) -> Iterator[str]:
        """A sentence for each selection whose method chose another."""
        for label, selection in self.selections.items():
            if selection.method_taken != selection.method:
                counts = Counter(selection.taken_by_fold).most_common()
                by_fold = " and ".join(f"{name} in {pluralize(n, 'fold')}" for name, n in counts)
                whose = "" if label == selection.method else f" of {escape(label)}"
                yield (
                    f"The method {selection.method}{whose} took {selection.method_taken} on the "
                    f"whole table, and {by_fold}."
                )

    def _html_sections(self, max_rows: int) -> Iterator[Section]:
        yield from self._sections(max_rows)
        for label, selection in list(self.selections.items())[1:]:
            frequency, kept = selection.frequency, set(selection.attributes)
            rows = [("attribute", "folds that keep it", "kept of the whole table")] + [
                (escape(name), str(frequency.get(name, 0)), "yes" if name in kept else "no")
                for name in dict.fromkeys([*frequency, *selection.attributes])
            ]
            yield Section(f"What {escape(label)} keeps", rows, "<><")

    def _draw(self, ax: Any) -> None:
        selections = list(self.selections.values())
        places, classifiers = np.arange(len(selections)), list(selections[0].scores)
        for number, name in enumerate(classifiers):
            scores = [selection.scores[name] for selection in selections]
            means, deviations = 100 * np.array([(s.accuracy, s.deviation) for s in scores]).T
            offset = 0.12 * (number - (len(classifiers) - 1) / 2)
            ax.errorbar(means, places + offset, xerr=deviations, fmt="os^Dv"[number], label=name)
        pairs = zip(plots.tick_labels(self.selections), selections, strict=True)
        labels = [f"{label} ({selection.n_attributes:.1f})" for label, selection in pairs]
        ax.set_yticks(places, labels, **plots.PLAIN)
        ax.set(xlabel="accuracy, %", ylabel="selection (attributes)")
        ax.set_ylim(len(places) - 0.5, -0.5)
        if classifiers:
            ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
