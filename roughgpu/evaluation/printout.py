"""What an evaluation prints and shows: the answer in sentences, and then the figures."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from roughgpu.evaluation.fidelity_results import FIDELITY_HEADER, FIDELITY_TITLE
from roughgpu.evaluation.scores import Score, Selection
from roughgpu.formatting import escape, pluralize
from roughgpu.results.sections import Draw, Section, note_sections, wrapped

MIN_LOSS = 0.02
"""The bins are said to lose accuracy if they lose this much, and twice its standard error."""
MAX_RECALLS = 4
"""With more scores than this, recall is shown only for the best classifier of each selection."""


class Printout(NamedTuple):
    """The fields of an ``Evaluation``."""

    selections: Mapping[str, Selection]
    decision: str
    rows: int
    folds: int
    notes: tuple[str, ...]
    split_weights: bool
    baselines: Mapping[str, Score]
    class_sizes: Mapping[Any, int]

    def brief(self, max_rows: int, draw: Draw) -> Iterator[Section]:
        tested = f"on {pluralize(self.rows, 'test row')}"
        if self.folds > 1:
            tested = f"by {self.folds:,} folds of {pluralize(self.rows, 'row')}"
        answer = [wrapped(sentence, "  ") for sentence in self._answer()]
        yield Section(f"Accuracy for {self.decision!r}, {tested}", paragraphs=answer, draw=draw)
        if self._everything.scores:
            yield self._scores()
            if self.class_sizes:
                yield self._recall(max_rows)
        if self._others:
            yield self._sizes()
        yield from note_sections(self.notes)

    def full(self, max_rows: int, draw: Draw) -> Iterator[Section]:
        yield from self.brief(max_rows, draw)
        fidelities = [
            (escape(label), *selection.fidelity._display_row())
            for label, selection in self._others.items()
            if selection.fidelity
        ]
        if fidelities:
            yield Section(FIDELITY_TITLE, [("selection", *FIDELITY_HEADER), *fidelities], "<>>>>>")
        for label, selection in self._others.items():
            frequency, kept = selection.frequency, set(selection.attributes)
            rows = [("attribute", "folds that keep it", "kept of the whole table")] + [
                (escape(name), str(frequency.get(name, 0)), "yes" if name in kept else "no")
                for name in dict.fromkeys([*frequency, *selection.attributes])
            ]
            yield Section(f"What {escape(label)} keeps", rows, "<><")

    @property
    def _everything(self) -> Selection:
        return next(iter(self.selections.values()))

    @property
    def _others(self) -> dict[str, Selection]:
        return dict(list(self.selections.items())[1:])

    def _answer(self) -> Iterator[str]:
        """Each selection's best classifier beside the best on all attributes, and the baselines."""
        everything = pluralize(len(self._everything.attributes), "attribute")
        for label, selection in self._others.items():
            count = f"{selection.n_attributes:,.1f}".removesuffix(".0")
            best = f", and gets {_best(selection)}" if selection.scores else ""
            yield f"{escape(label)} keeps {count} of {everything}{best}."
        sentences = []
        if self._everything.scores:
            sentences.append(f"All attributes get {_best(self._everything)}.")
        if majority := self.baselines.get("majority"):
            sentences.append(f"Always the largest class gets {majority.accuracy:.1%}.")
        if sentences:
            yield " ".join(sentences)
        if raw := self.baselines.get("raw_tree"):
            yield from self._loss_by_bins(raw, self._everything.scores["tree"])

    def _loss_by_bins(self, raw: Score, binned: Score) -> Iterator[str]:
        """A warning if the tree does plainly better without the bins."""
        sizes, variances = self.class_sizes, {}
        for label, size in sizes.items():  # of the difference of the two recalls
            recalls = raw.recall[label], binned.recall[label]
            variances[label] = sum(recall * (1 - recall) for recall in recalls) / size
        plain = math.sqrt(sum(variances[q] * sizes[q] ** 2 for q in sizes)) / self.rows
        balanced = math.sqrt(sum(variances.values())) / len(sizes)
        for measure, without, within, error in [
            ("accuracy", raw.accuracy, binned.accuracy, plain),
            ("balanced accuracy", raw.balanced_accuracy, binned.balanced_accuracy, balanced),
        ]:
            if without - within >= max(MIN_LOSS, 2 * error):
                yield (
                    f"The bins lose {measure}: a tree gets {without:.1%} on the raw columns, and "
                    f"{within:.1%} on the bins. Try more bins= (--bins), or another discretize= "
                    "(--discretize)."
                )
                return

    def _scores(self) -> Section:
        lines = [
            (escape(label), name, score)
            for label, selection in self.selections.items()
            for name, score in selection.scores.items()
        ]
        if raw := self.baselines.get("raw_tree"):
            lines.append(("raw columns", "tree", raw))
        if majority := self.baselines.get("majority"):
            lines.append(("no attribute", "majority", majority))
        columns = {
            "selection": [label for label, _, _ in lines],
            "classifier": [name for _, name, _ in lines],
            "accuracy %": [_percent(score.accuracy) for *_, score in lines],
            "± over folds": [_percent(score.deviation) for *_, score in lines],
            "balanced %": [_percent(score.balanced_accuracy) for *_, score in lines],
            "AUC": [_figure(score.auc, ".3f") for *_, score in lines],
            "rules": [_figure(score.n_rules, ",.0f") for *_, score in lines],
            "seconds": [f"{score.seconds:.3f}" for *_, score in lines],
        }
        tested = "rows that neither they nor the selection have seen"
        if self.split_weights:
            tested = "copies of rows, of which they and the selection may have seen other copies"
        return _table(f"Classifiers, on {tested}", columns, n_left=2)

    def _recall(self, max_rows: int) -> Section:
        """The classes that are missed most come first. A column is a selection and a classifier."""
        has_room = len(self.selections) * len(self._everything.scores) <= MAX_RECALLS
        scores = [
            (f"{'all' if selection is self._everything else escape(label)}: {name}", score)
            for label, selection in self.selections.items()
            for name, score in selection.scores.items()
            if has_room or name == _best_classifier(selection)
        ]
        if raw := self.baselines.get("raw_tree"):
            scores.append(("raw: tree", raw))
        classes = sorted(self.class_sizes, key=lambda q: sum(s.recall[q] for _, s in scores))
        rows = [("class", "rows", *(title for title, _ in scores))] + [
            (escape(q), f"{self.class_sizes[q]:,}", *(_percent(s.recall[q]) for _, s in scores))
            for q in classes[:max_rows]
        ]
        title = "Recall by class in %, from the lowest"
        return Section(title, rows, "<>" + ">" * len(scores), len(classes))

    def _sizes(self) -> Section:
        selections = self._others.values()
        correlations = [s.fidelity.correlation if s.fidelity else None for s in selections]
        columns = {
            "selection": list(map(escape, self._others)),
            "attributes": [f"{selection.n_attributes:.1f}" for selection in selections],
            "stability": [_figure(selection.stability, ".2f") for selection in selections],
            "fidelity": [_figure(correlation, ".4f") for correlation in correlations],
            "seconds": [f"{selection.seconds:.3f}" for selection in selections],
        }
        title = "Selections, in the mean fold; stability is 1 if all folds keep the same"
        section = _table(title if self.folds > 1 else "Selections", columns, n_left=1)
        return section._replace(paragraphs=list(self._choices()))

    def _choices(self) -> Iterator[str]:
        """A sentence for each selection whose method chose another."""
        for label, selection in self.selections.items():
            if selection.method_taken != selection.method:
                counts = Counter(selection.taken_by_fold).most_common()
                by_fold = " and ".join(f"{name} in {pluralize(n, 'fold')}" for name, n in counts)
                whose = "" if label == selection.method else f" of {escape(label)}"
                if {*selection.taken_by_fold} == {selection.method_taken}:
                    by_fold = "in every fold"
                where = f" on the whole table, and {by_fold}" if self.folds > 1 else ""
                yield f"The method {selection.method}{whose} took {selection.method_taken}{where}."


def _best_classifier(selection: Selection) -> str:
    return max(selection.scores, key=lambda name: selection.scores[name].accuracy)


def _best(selection: Selection) -> str:
    name = _best_classifier(selection)
    return f"{selection.scores[name].accuracy:.1%} with {name}"


def _table(title: str, columns: Mapping[str, list[str]], n_left: int) -> Section:
    """A table without its empty columns. The first ``n_left`` are of words."""
    filled = [(header, *cells) for header, cells in columns.items() if any(cells)]
    rows = list(zip(*filled, strict=True))
    return Section(title, rows, "<" * n_left + ">" * (len(filled) - n_left))


def _figure(number: float | None, spec: str) -> str:
    return "" if number is None or math.isnan(number) else format(number, spec)


def _percent(fraction: float) -> str:
    return _figure(100 * fraction, ".1f")
