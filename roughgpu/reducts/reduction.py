"""Runs the search of ``reduce`` on a backend, and names what it found."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from roughgpu.backends.config import Config
from roughgpu.backends.costs import Work
from roughgpu.columns.domain import is_ordered
from roughgpu.distributed.run import run_on_counts
from roughgpu.reducts.criteria import Pair
from roughgpu.reducts.incremental.earlier import Earlier
from roughgpu.reducts.incremental.resuming import Resumption
from roughgpu.reducts.keys.criterion import criterion_of, search_of
from roughgpu.reducts.methods import METHODS
from roughgpu.reducts.notes import notes
from roughgpu.reducts.records import Evidence, Step, named_witness
from roughgpu.reducts.results import Reduct
from roughgpu.reducts.search import Findings, Move, SearchResult
from roughgpu.tables.decision_table import DecisionTable
from roughgpu.tables.validation import names_at
from roughgpu.utils import collector
from roughgpu_kernels.interface import Counts
from roughgpu_kernels.table import WEIGHT


class _Answer(NamedTuple):
    outcome: SearchResult
    proof: dict[int, Pair] | None
    """It is ``None`` if the attributes are no exact reduct."""
    notes: tuple[str, ...]


class Reduction:
    """One call of ``reduce``. ``options`` has the checked values of the method's options."""

    def __init__(
        self,
        table: DecisionTable,
        options: dict[str, Any],
        preserve: str,
        is_preserve_given: bool,
        earlier: Earlier | None,
        config: Config,
    ) -> None:
        self._table, self._options, self._config = table, options, config
        self._preserve, self._is_preserve_given = preserve, is_preserve_given
        self._resumption = Resumption(table, earlier, config)

    def run(self, method: str) -> Reduct:
        """Search by a method, or else by its fallback, each on the backend that suits it."""
        job = partial(self._search, method)
        answer, backend = run_on_counts(job, self._table.encoded, self._config, self._work(method))
        if answer is None:
            fallback = METHODS[method].fallback
            assert fallback is not None
            return self.run(fallback)
        reduct = self._named(answer, answer.outcome.method or method, backend)
        object.__setattr__(reduct, "_groundwork", self._resumption.groundwork())
        return reduct

    def _options_of(self, method: str) -> dict[str, Any]:
        return {option.name: self._options[option.name] for option in METHODS[method].options}

    def _work(self, method: str) -> Work:
        work = METHODS[method].work(self._table.encoded, self._options)
        if self._table.weights_are_counts:
            return work
        for_observations = self._table.encoded.n_rows * WEIGHT().nbytes
        return work._replace(room=work.room + for_observations)

    def _search(self, method: str, loaded: Counts) -> _Answer | None:
        table, kept = self._table, self._options.get("keep", set())
        ordered = (a for a, name in enumerate(table.attributes) if is_ordered(table.domains[name]))
        criterion = criterion_of(table, loaded, self._preserve)
        search = search_of(criterion, ordered, self._is_preserve_given, table.weights_are_counts)
        self._resumption.prepare(search)
        if (outcome := METHODS[method].search(search, **self._options_of(method))) is None:
            return None
        proof = search.prove(outcome, kept)
        unneeded = [] if proof is None else list(names_at(table, kept - proof.keys()))
        return _Answer(outcome, proof, tuple(notes(table, search, outcome, unneeded)))

    def _named(self, answer: _Answer, method: str, backend: str) -> Reduct:
        table, outcome, options = self._table, answer.outcome, self._options_of(method)
        names, before, after = table.attributes, outcome.before, outcome.after
        attributes, proof = tuple(names[a] for a in outcome.attributes), answer.proof or {}
        entries, left_out, scanned = outcome.findings or Findings([], {}, {})
        chosen = set(attributes)
        return Reduct(
            attributes=attributes,
            attributes_before=len(names),
            cuts={name: cuts for name, cuts in table.cuts.items() if name in chosen},
            decision=table.decision,
            rows=table.n_rows,
            total_weight=table.total_weight,
            method=method,
            preserve=self._preserve,
            backend=backend,
            tolerance=float(options["tolerance"]) if "tolerance" in options else None,
            lam=None if outcome.lam is None else float(outcome.lam),
            case=options.get("case"),
            exact=answer.proof is not None,
            positive=after.positive,
            positive_before=before.positive,
            conflicts=after.conflicts,
            conflicts_before=before.conflicts,
            errors=after.errors,
            errors_before=before.errors,
            alone=after.alone / table.total_weight,
            proof={names[a]: named_witness(table, a, rows) for a, rows in proof.items()},
            steps=partial(_named_steps, outcome.moves, names),  # type: ignore[arg-type]
            notes=answer.notes,
            level=options.get("level"),
            evidence=tuple(
                Evidence(names[a], evidence, threshold, gain, tuple(names[b] for b in partners))
                for a, evidence, threshold, gain, partners in entries
            ),
            left_out={names[a]: reason for a, reason in left_out.items()},
            scanned=scanned,
        )


def _named_steps(moves: Iterable[Move], names: Sequence[str]) -> tuple[Step, ...]:
    with collector.making(len(names)):
        return tuple(
            Step(None if a is None else names[a], action, float(intra), float(inter), float(score))
            for a, action, intra, inter, score in moves
        )
