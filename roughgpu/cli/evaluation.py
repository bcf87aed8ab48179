"""The ``evaluate`` command."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import roughgpu as rg
from roughgpu.cli.analysis import Analysis
from roughgpu.cli.options import Seed, class_weights, flag, given, option
from roughgpu.cli.rank import RankerArguments
from roughgpu.encoding.new_rows import OPTIONS
from roughgpu.errors import check_choice
from roughgpu.reducts.methods import DEFAULT_METHOD

_rules = partial(option, rich_help_panel="The classifier rules, as in the command rules")


@dataclass(frozen=True)
class RuleArguments:
    """The options of the rules. Giving one adds the rules to the classifiers.

    A name begins with ``rule_`` if a way of selecting has an option of the plain name.
    """

    rule_method: Annotated[str | None, _rules("NAME", "How the rules are induced.")] = None
    kind: Annotated[str | None, _rules("NAME", "certain or possible.")] = None
    quality: Annotated[str | None, _rules("NAME", "For covering, what a condition is for.")] = None
    beta: Annotated[float | None, _rules("NUMBER", "Variable precision, as 0.9.")] = None
    exhaustive: Annotated[
        bool | None, _rules("", "For local, every minimal rule.", "--exhaustive")
    ] = None
    max_rules: Annotated[int | None, _rules("N", "The most rules.")] = None
    max_length: Annotated[int | None, _rules("N", "The most conditions in a rule.")] = None
    rule_min_count: Annotated[
        int | None, _rules("N", "The fewest rows that a rule gets right.")
    ] = None
    rule_min_confidence: Annotated[float | None, _rules("FRACTION", "The least confidence.")] = None
    class_weight: Annotated[
        list[str] | None,
        _rules("CLASS=WEIGHT", "What a class counts for, or balanced. Repeatable."),
    ] = None
    classes: Annotated[
        list[str] | None, _rules("CLASS", "Rules for this class only. Repeatable.", "--class")
    ] = None

    def for_induce_rules(self, table: rg.DecisionTable) -> dict[str, Any] | None:
        """The options that were given, with the table's classes in place of their texts."""
        options = {name.removeprefix("rule_"): value for name, value in given(vars(self)).items()}
        labels = {str(label): label for label in table.classes}
        if self.classes:
            options["classes"] = [labels[check_choice("class", q, labels)] for q in self.classes]
        if (weights := class_weights(self.class_weight)) == "balanced":
            options["class_weight"] = weights
        elif weights:
            options["class_weight"] = {
                labels[check_choice("class", q, labels)]: w for q, w in weights.items()
            }
        return options or None


def evaluate(
    analysis: Analysis,
    *,
    method: Annotated[
        list[str] | None,
        option("NAME", f"A method of reduce or rank; {DEFAULT_METHOD} by default. Repeatable."),
    ] = None,
    attributes: Annotated[
        list[str] | None,
        option(
            "NAME", "An attribute of your own selection, to compare. Repeatable.", "--attribute"
        ),
    ] = None,
    classifier: Annotated[
        list[str] | None,
        option(
            "NAME", "naive_bayes and tree (default), forest, svm, rules or bireducts. Repeatable."
        ),
    ] = None,
    test: Annotated[
        str | None, option("FILE", "Learn from the whole table, and score on the rows of this.")
    ] = None,
    folds: Annotated[int | None, option("N", "How many folds; 5 by default.")] = None,
    split_weights: Annotated[
        bool, flag("--split-weights", "For a table of counts, spread a row's copies over folds.")
    ] = False,
    seed: Seed = 0,
    fidelity: Annotated[
        bool | None, flag("--fidelity/--no-fidelity", "By default, it is measured if it is quick.")
    ] = None,
    n_attributes: Annotated[
        int | None,
        option("N", "How many to take from a ranking; by default, as an exact reduct has."),
    ] = None,
    for_rankers: RankerArguments,
    for_rules: RuleArguments,
    **method_options: Any,
) -> None:
    """Cross-validate classifiers with all attributes, and with those that a method keeps."""
    options = method_options | vars(for_rankers) | {"n_attributes": n_attributes}
    options |= {"method": method, "classifiers": classifier, "fidelity": fidelity, "folds": folds}
    options |= {"attributes": attributes, "test": test}
    if test is not None:  # the table's marks of missing cells hold for it already
        options["test_options"] = {key: vars(analysis)[key] for key in OPTIONS if key != "missing"}
    with analysis.running() as present, analysis.open() as (table, _, _):
        options["rules"] = for_rules.for_induce_rules(table)
        present(table, rg.evaluate(table, split_weights=split_weights, rng=seed, **given(options)))
