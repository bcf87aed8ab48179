"""The result of an evaluation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from roughgpu.evaluation.printout import Printout
from roughgpu.evaluation.scores import Score, Selection
from roughgpu.results import plots
from roughgpu.results.base import PlottedResult
from roughgpu.results.sections import Section
from roughgpu.utils.pickles import public, upgrade_evaluation


@public
@dataclass(frozen=True, repr=False)
class Evaluation(PlottedResult):
    """The accuracy on unseen rows after each selection, from :func:`evaluate`.

    ``evaluation[label]`` is a :class:`Selection`. ``to_frame`` has a row for each selection and
    classifier.

    Attributes
    ----------
    selections : dict of str to Selection
        The selections by label. The first is ``"all attributes"``.
    decision : str
        The name of the decision.
    rows : int
        The number of rows that were tested, *by weight*, like ``Reduct.total_weight``.
    folds : int
        The number of folds, which is 1 with ``test=``.
    notes : tuple of str
        What to know before relying on the result.
    split_weights : bool
        Whether the copies of a weighted row were divided among the folds.
    baselines : dict of str to Score
        ``"majority"`` always predicts the largest class of the training rows. ``"raw_tree"`` is the
        tree on all attributes without their bins, if there are bins and the tree was asked for.
    class_sizes : dict
        For each class that was tested, the number of its test rows, by weight.

    Examples
    --------
    >>> import roughgpu as rg
    >>> table = rg.DecisionTable.from_arrays([[0, 1], [1, 1]] * 4, ["no", "yes"] * 4)
    >>> list(rg.evaluate(table, "resemblance", folds=2).selections)
    ['all attributes', 'resemblance']
    """

    _MAX_SHOWN = 5

    selections: Mapping[str, Selection]
    decision: str
    rows: int
    folds: int
    notes: tuple[str, ...]
    split_weights: bool = False
    baselines: Mapping[str, Score] = field(default_factory=dict)
    class_sizes: Mapping[Any, int] = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_evaluation(state))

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
                "auc": np.nan if score.auc is None else score.auc,
            }
            for label, selection in self.selections.items()
            for classifier, score in selection.scores.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "selections": {label: entry.to_dict() for label, entry in self.selections.items()},
            "baselines": {name: score.to_dict() for name, score in self.baselines.items()},
            "class_sizes": {str(label): size for label, size in self.class_sizes.items()},
        }

    def _sections(self, max_rows: int) -> Iterator[Section]:
        return Printout(**vars(self)).brief(max_rows, self._draw)

    def _html_sections(self, max_rows: int) -> Iterator[Section]:
        return Printout(**vars(self)).full(max_rows, self._draw)

    def _draw(self, ax: Any) -> None:
        selections = list(self.selections.values())
        places, classifiers = np.arange(len(selections)), list(selections[0].scores)
        for number, name in enumerate(classifiers):
            scores = [selection.scores[name] for selection in selections]
            means, deviations = 100 * np.array([(s.accuracy, s.deviation) for s in scores]).T
            offset = 0.12 * (number - (len(classifiers) - 1) / 2)
            spread = deviations if self.folds > 1 else None
            ax.errorbar(means, places + offset, xerr=spread, fmt="os^Dv"[number], label=name)
        for (name, score), style in zip(self.baselines.items(), (":", "--"), strict=False):
            ax.axvline(100 * score.accuracy, color="grey", linestyle=style, label=name)
        pairs = zip(plots.tick_labels(self.selections), selections, strict=True)
        labels = [f"{label} ({selection.n_attributes:.1f})" for label, selection in pairs]
        ax.set_yticks(places, labels, **plots.PLAIN)
        ax.set(xlabel="accuracy, %", ylabel="selection (attributes)")
        ax.set_ylim(len(places) - 0.5, -0.5)
        if classifiers or self.baselines:
            ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
