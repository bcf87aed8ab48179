"""The result of an evaluation."""

import itertools
import statistics
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from roughgpu.evaluation.fidelity import Fidelity
from roughgpu.formatting import escape, format_table, pluralize, wrap
from roughgpu.results.base import Result
from roughgpu.utils.pickles import public

if TYPE_CHECKING:
    import pandas as pd


class Score(NamedTuple):
    """How one classifier did, with every row predicted by the fold that left it out."""

    accuracy: float
    balanced_accuracy: float
    """The mean over the classes of the share of their rows that were right."""
    by_fold: tuple[float, ...]
    seconds: float
    """To learn and predict, in the mean fold."""

    @property
    def deviation(self) -> float:
        """Of the accuracy among the folds."""
        return statistics.stdev(self.by_fold)


class Selection(NamedTuple):
    """How one way of selecting attributes did."""

    attributes: tuple[str, ...]
    """What it keeps of the whole table. The scores are of what it kept in each fold."""
    by_fold: tuple[tuple[str, ...], ...]
    seconds: float
    """To select, in the mean fold."""
    scores: Mapping[str, Score]
    fidelity: Fidelity | None

    @property
    def n_attributes(self) -> float:
        return statistics.fmean(map(len, self.by_fold))

    @property
    def stability(self) -> float:
        """The mean over two folds of the attributes that both keep, over those that either does."""
        pairs = itertools.combinations(map(set, self.by_fold), 2)
        return statistics.fmean(len(a & b) / len(a | b) if a | b else 1 for a, b in pairs)

    @property
    def frequency(self) -> dict[str, int]:
        """For each attribute that some fold keeps, how many do; the commonest first."""
        return dict(Counter(itertools.chain(*self.by_fold)).most_common())

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {
            "n_attributes": self.n_attributes,
            "stability": self.stability,
            "scores": {name: score._asdict() for name, score in self.scores.items()},
            "fidelity": self.fidelity and self.fidelity.to_dict(),
        }


@public
@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    selections: Mapping[str, Selection]
    """By label, and first ``"all attributes"``."""
    decision: str
    rows: int
    folds: int
    notes: tuple[str, ...]
    split_weights: bool = False
    """Whether the copies of a row were dealt among the folds."""

    def __getitem__(self, label: str) -> Selection:
        return self.selections[label]

    def to_frame(self) -> "pd.DataFrame":
        """A line for each selection and classifier."""
        import pandas as pd

        return pd.DataFrame(
            {
                "method": label,
                "classifier": classifier,
                "accuracy": score.accuracy,
                "balanced_accuracy": score.balanced_accuracy,
                "deviation": score.deviation,
                "attributes": own.n_attributes,
                "stability": own.stability,
                "selection_seconds": own.seconds,
                "classifier_seconds": score.seconds,
            }
            for label, own in self.selections.items()
            for classifier, score in own.scores.items()
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"selections": {n: own.to_dict() for n, own in self.selections.items()}}

    @property
    def title(self) -> str:
        rows = pluralize(self.rows, "row")
        return f"Accuracy for {self.decision!r}, by {self.folds:,} folds of {rows}"

    def tables(self) -> list[tuple[str, list[tuple[str, ...]], str]]:
        """For the printout and the report: headings, cells under a header, and alignments."""
        scores = [
            ("selection", "classifier", "accuracy %", "± over folds", "balanced %", "seconds")
        ]
        chosen = [("selection", "attributes", "stability", "seconds")]
        faithful = [("selection", "correlation", "JB before", "p", "JB after", "p")]
        for label, own in self.selections.items():
            label = escape(label)
            chosen.append(
                (label, f"{own.n_attributes:.1f}", f"{own.stability:.2f}", f"{own.seconds:.3f}")
            )
            for name, score in own.scores.items():
                shares = score.accuracy, score.deviation, score.balanced_accuracy
                a, b, c = (f"{100 * share:.1f}" for share in shares)
                scores.append((label, name, a, b, c, f"{score.seconds:.3f}"))
            if own.fidelity:
                correlation, before, after, _ = own.fidelity
                a, b, c, d = (f"{figure:.3g}" for figure in (*before, *after))
                faithful.append((label, f"{correlation:.4f}", a, b, c, d))
        tested = (
            "copies of rows, of which they and the selection may have seen other copies"
            if self.split_weights
            else "rows that neither they nor the selection have seen"
        )
        tables: list[Any] = [
            (f"Classifiers, on {tested}", scores, "<<>>>>"),
            (
                "Selections, in the mean fold; stability is 1 if all folds keep the same",
                chosen,
                "<>>>",
            ),
            (
                "Fidelity of distances; JB (Jarque-Bera) tests only whether they are normal",
                faithful,
                "<>>>>>",
            ),
        ]
        return [own for own in tables if len(own[1]) > 1]

    def __repr__(self) -> str:
        sections = [
            [self.title],
            *([heading, *format_table(cells, sides)] for heading, cells, sides in self.tables()),
        ]
        sections += [wrap(f"Note: {note}") for note in self.notes]
        return "\n\n".join(map("\n".join, sections))
