"""Where the classifier's rules have their thresholds."""

import numpy as np

import roughgpu as rg

X = np.arange(200)[:, None]
Y = X[:, 0] >= 63


def test_they_fall_where_the_classes_change():
    rules = rg.induce_rules(rg.DecisionTable.from_arrays(X, Y))
    classifier = rg.RuleClassifier().fit(X, Y)
    assert list(map(str, classifier.rules_)) == list(map(str, rules))
    assert classifier.score(X, Y) == 1


def test_chosen_bins_are_kept():
    assert rg.RuleClassifier(bins=4).fit(X, Y).score(X, Y) < 1
