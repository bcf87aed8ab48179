"""Runs each selection, classifier and baseline on each fold, and gathers their scores."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from roughgpu.evaluation import metrics
from roughgpu.evaluation.classifiers import by_codes, by_majority, by_raw_tree
from roughgpu.evaluation.fidelity import QUICK_FIDELITY, fidelity, work_of
from roughgpu.evaluation.fidelity_results import Fidelity
from roughgpu.evaluation.folds import Fold, Folds
from roughgpu.evaluation.metrics import Predictions, Tally
from roughgpu.evaluation.other_rows import OtherRows
from roughgpu.evaluation.rebinning import GONE
from roughgpu.evaluation.results import Evaluation
from roughgpu.evaluation.rule_classifier import by_rules, without_classes
from roughgpu.evaluation.scores import Score, Selection
from roughgpu.evaluation.selections import EVERYTHING, GIVEN, Choice, SelectionMethod
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.subtables import positions_of
from roughgpu.tables.validation import check_has_decision
from roughgpu.utils import progress

R = TypeVar("R")


class Candidate(NamedTuple):
    """A way of selecting attributes, and what it makes of the whole table."""

    pick: SelectionMethod
    choice: Choice
    seconds: float
    fidelity: Fidelity | None


@dataclass(frozen=True)
class Trials:
    """The folds and classifiers of an evaluation, which may be run for several selections in turn.

    A classifier is fitted once for each fold and set of attributes, whichever selections keep them.
    """

    table: DecisionTable
    folds: Folds | OtherRows
    classifiers: Sequence[str]
    rule_options: Mapping[str, Any]
    seed: int
    fidelity: bool | None
    """Whether to measure fidelity, or ``None`` to measure it if that is quick."""
    _tallies: dict[tuple[int, str, tuple[int, ...]], Tally] = field(default_factory=dict)

    def candidate(self, pick: SelectionMethod, choice: Choice | None = None) -> Candidate:
        """Select from the whole table, unless the ``choice`` is known."""
        chosen, seconds = (choice, 0.0) if choice else _timed(partial(pick, self.table))
        is_compared = self._measures_fidelity and pick.method != EVERYTHING
        measured = fidelity(self.table, chosen.attributes) if is_compared else None
        return Candidate(pick, chosen, seconds, measured)

    def run(self, candidates: Mapping[str, Candidate]) -> Evaluation:
        folds, is_split = self.folds, len(self.folds) > 1
        kept: dict[str, list[tuple[Choice, float]]] = defaultdict(list)
        tallies: dict[str | None, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
        for number, fold in enumerate(folds):
            with progress.within(f"Fold {number + 1} of {len(folds)}" if is_split else "Testing"):
                for label, (pick, choice, seconds, _) in candidates.items():
                    if is_split:
                        choice, seconds = _timed(partial(pick, fold.resident))
                    kept[label].append((choice, seconds))
                    attributes = tuple(sorted(positions_of(self.table, choice.attributes)))
                    for name in self.classifiers:
                        progress.report(f"{name} on {label}")
                        tallies[label][name].append(self._tally(number, fold, name, attributes))
                has_raw_tree = self._wants_raw_tree and fold.training_cells.columns
                for name in ("majority", "raw_tree") if has_raw_tree else ("majority",):
                    progress.report(f"{name} on {EVERYTHING}")
                    tallies[None][name].append(self._tally(number, fold, name, ()))
        selections = {
            label: _selection(candidate, kept[label], self._scores(tallies[label]))
            for label, candidate in candidates.items()
        }
        return self._evaluation(selections, tallies[None])

    def _tally(self, number: int, fold: Fold, name: str, attributes: tuple[int, ...]) -> Tally:
        if (key := (number, name, attributes)) not in self._tallies:
            predictions, seconds = _timed(partial(self._predict, name, fold, attributes))
            self._tallies[key] = metrics.tally(fold, predictions, len(self.folds.classes), seconds)
        return self._tallies[key]

    def _scores(self, tallies: Mapping[str, Sequence[Tally]]) -> dict[str, Score]:
        return {name: metrics.score(tallies[name], self.folds.classes) for name in tallies}

    def _evaluation(
        self, selections: Mapping[str, Selection], of_baselines: Mapping[str, Sequence[Tally]]
    ) -> Evaluation:
        folds, baselines = self.folds, self._scores(of_baselines)
        sizes = map(sum, zip(*(tally.rows for tally in of_baselines["majority"]), strict=True))
        class_sizes = {q: int(size) for q, size in zip(folds.classes, sizes, strict=True) if size}
        return Evaluation(
            selections,
            check_has_decision(self.table, "evaluate"),
            sum(class_sizes.values()),
            len(folds),
            (*folds.notes, *self._notes(selections, baselines)),
            folds.splits_rows,
            baselines,
            class_sizes,
        )

    @cached_property
    def _measures_fidelity(self) -> bool:
        return work_of(self.table) <= QUICK_FIDELITY if self.fidelity is None else self.fidelity

    @property
    def _wants_raw_tree(self) -> bool:
        """Whether there is a tree to compare with, and any bins that were learnt from the rows."""
        learnt = self.table.origin.attributes if self.table.origin else ()
        return "tree" in self.classifiers and not self.table.cuts.keys().isdisjoint(learnt)

    def _predict(self, classifier: str, fold: Fold, attributes: Sequence[int]) -> Predictions:
        if classifier == "raw_tree":
            return by_raw_tree(fold, self.seed)
        is_trivial = not attributes or len(fold.classes) == 1
        if classifier != "rules":
            if is_trivial:
                return by_majority(fold)
            return by_codes(classifier, fold, attributes, self.seed)
        absent = {*self.table.classes} - {*fold.training.classes}
        if is_trivial or (options := without_classes(self.rule_options, [*absent])) is None:
            return by_majority(fold)._replace(n_rules=0)
        return by_rules(fold, attributes, options)

    def _notes(
        self, selections: Mapping[str, Selection], baselines: Mapping[str, Score]
    ) -> list[str]:
        notes = []
        for label, selection in selections.items():
            n_folds = len(selection.by_fold)
            if n_empty := selection.by_fold.count(()):
                where = (
                    f" in {n_empty:,} of the {n_folds:,} folds. There," if n_folds > 1 else ", so"
                )
                notes.append(
                    f"{label!r} kept no attribute{where} each classifier predicts the largest "
                    "class."
                )
            if selection.method == GIVEN and n_folds > 1:
                notes.append(
                    f"If the attributes of {label!r} were chosen by looking at these rows, its "
                    "scores are too high."
                )
        if self._wants_raw_tree and "raw_tree" not in baselines:
            notes.append(f"No tree on the raw columns shows what the bins cost, since {GONE}.")
        if self.fidelity is None and not self._measures_fidelity:
            notes.append(
                "Fidelity compares every two rows. To measure it, pass fidelity=True (--fidelity)."
            )
        return notes


def _selection(
    candidate: Candidate, by_fold: Sequence[tuple[Choice, float]], scores: Mapping[str, Score]
) -> Selection:
    return Selection(
        candidate.choice.attributes,
        tuple(choice.attributes for choice, _ in by_fold),
        sum(seconds for _, seconds in by_fold) / len(by_fold),
        scores,
        candidate.fidelity,
        candidate.pick.method,
        candidate.choice.method,
        tuple(choice.method for choice, _ in by_fold),
    )


def _timed(work: Callable[[], R]) -> tuple[R, float]:
    start = perf_counter()
    return work(), perf_counter() - start
