"""Finds the rules that say no more than a shorter rule does.

A rule is *redundant* if another has the same consequent, a part of its antecedent, and at least its
confidence. Rules are judged by rising length, against a prefix tree of the shorter ones that stay,
so that the work goes with those and not with all the subsets of an antecedent.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughgpu.association.sets import Sets
from roughgpu.association.splitting import sort_keys
from roughgpu_kernels.table import COUNT, HostArray

BATCH = 1 << 11


class _Rules(NamedTuple):
    """Rules whose antecedents have one length."""

    places: HostArray
    """Where they stand in their collection."""
    consequents: HostArray
    """A number for each different consequent."""
    antecedents: HostArray
    """(n_rules, length) item numbers, rising in each row."""
    confidences: HostArray
    """(n_rules, 2) int64: the rows with both sides, and those with the antecedent."""

    def at(self, positions: HostArray) -> "_Rules":
        return _Rules(*(field.take(positions, axis=0) for field in self))


class _Nodes(NamedTuple):
    """One depth of the tree, whose roots are the consequents."""

    keys: HostArray
    """Each node's parent and item in one number, in order."""
    confidences: HostArray
    """That of the rule that ends at each node, or -1 over 1 if none does."""


def are_redundant(
    antecedents: Sets, consequents: Sets, positions: HostArray, confidences: HostArray
) -> HostArray:
    """For the rules at some positions, whether another of them implies each."""
    is_redundant = np.zeros(len(positions), bool)
    for by_length in _groups(antecedents, consequents, positions, confidences):
        kept: list[_Rules] = []
        for rules in by_length:
            tree, order = _tree(kept), np.argsort(rules.consequents)  # neighbours then walk alike
            for start in range(0, len(rules.places), BATCH):
                batch = rules.at(order[start : start + BATCH])
                is_redundant[batch.places] = _are_implied(batch, tree)
            kept.append(rules.at(np.flatnonzero(~is_redundant[rules.places])))
    return is_redundant


def _groups(
    antecedents: Sets, consequents: Sets, positions: HostArray, confidences: HostArray
) -> Iterator[list[_Rules]]:
    """For each length of consequents, its rules by the rising length of their antecedents."""
    pieces = defaultdict[int, defaultdict[int, list[tuple[HostArray, ...]]]](
        lambda: defaultdict(list)
    )
    for matrix, places, rows in antecedents.by_matrix(positions):
        before, after = antecedents.blocks[matrix][rows], consequents.blocks[matrix][rows]
        pieces[after.shape[1]][before.shape[1]].append((places, sort_keys(after), before))
    for by_length in pieces.values():
        joined = [
            [*map(np.concatenate, zip(*by_length[n], strict=True))] for n in sorted(by_length)
        ]
        distinct = np.unique(np.concatenate([keys for _, keys, _ in joined]))
        yield [
            _Rules(places, distinct.searchsorted(keys), before, confidences[places])
            for places, keys, before in joined
        ]


def _tree(by_length: Sequence[_Rules]) -> list[_Nodes]:
    tree: list[_Nodes] = []
    paths = [(rules, rules.consequents) for rules in by_length if len(rules.places)]
    while paths:
        steps = [(rules, _keys(nodes, rules.antecedents[:, len(tree)])) for rules, nodes in paths]
        keys = np.unique(np.concatenate([step for _, step in steps]))
        tree.append(_Nodes(keys, np.tile(np.array([-1, 1], COUNT), (len(keys), 1))))
        paths = [(rules, keys.searchsorted(step)) for rules, step in steps]
        if paths[0][0].antecedents.shape[1] == len(tree):
            rules, nodes = paths.pop(0)
            tree[-1].confidences[nodes] = rules.confidences
    return tree


def _are_implied(rules: _Rules, tree: Sequence[_Nodes]) -> HostArray:
    """Walk down every path of the tree whose items are all in a rule's antecedent."""
    n_rules, length = rules.antecedents.shape
    is_implied, items = np.zeros(n_rules, bool), rules.antecedents.ravel()
    walkers, nodes = np.arange(n_rules), rules.consequents
    starts = walkers * length  # the place in ``items`` from which each walker may go on
    for keys, confidences in tree:
        n_steps = ((walkers + 1) * length - starts) * ~is_implied.take(walkers)
        places = np.arange(n_steps.sum()) + (starts - n_steps.cumsum() + n_steps).repeat(n_steps)
        asked = _keys(nodes.repeat(n_steps), items.take(places))
        nodes = keys.searchsorted(asked)
        existing = np.flatnonzero(keys.take(nodes, mode="clip") == asked)
        nodes, places = nodes.take(existing), places.take(existing)
        walkers, starts = places // length, places + 1
        shorter, longer = confidences.take(nodes, 0).T, rules.confidences.take(walkers, 0).T
        is_implied[walkers[shorter[0] * longer[1] >= longer[0] * shorter[1]]] = True
    return is_implied


def _keys(parents: HostArray, items: HostArray) -> HostArray:
    return parents.astype(COUNT) << 32 | items
