"""How a reduct shows itself: the answer first, on one screen, and the rest on request."""

import dataclasses
import re

import numpy as np
import pandas as pd
import pytest

import roughgpu as rg
from roughgpu.formatting import display_width, fit_lines, shorten
from roughgpu.reducts.methods import METHODS
from roughgpu.reducts.significant.judge import DECADE, significance_threshold
from tests.helpers.commands import WEATHER, run
from tests.helpers.generate import table_of


def words(text):
    return " ".join(str(text).split())


def assert_fits(text):
    lines = text.splitlines()
    assert len(lines) <= 25
    assert max(map(display_width, lines)) <= 80


@pytest.fixture(scope="module")
def table():
    """A main effect with a copy, a pair that only matters together, noise, and 5% wrong classes."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (4000, 5)), columns=["noise", "p", "q", "main", "hum"])
    frame["copy"] = frame["main"]
    classes = 2 * frame["main"] + (frame["p"] ^ frame["q"])
    frame["class"] = classes.where(rng.random(4000) > 0.05, rng.integers(0, 4, 4000))
    return rg.DecisionTable.from_frame(frame)


@pytest.fixture(scope="module")
def reduct(table):
    return rg.reduce(table, "significant")


def test_significant_leads_with_the_attributes_in_their_order(reduct):
    heading, header, *rows = str(reduct).splitlines()[:5]
    assert heading == "Significant for 'class': 3 of 6 attributes, the best first"
    assert header.split() == ["attribute", "evidence", "gain", "so", "far", "remark"]
    assert [row.split()[:3] for row in rows] == [
        [entry.attribute, f"{entry.evidence:,.1f}", f"{entry.gain:.1%}"]
        for entry in reduct.evidence
    ]
    assert re.search("only with [pq]$", rows[1])
    for phrase in (
        "Left out as redundant (1): copy",
        "Left out with no effect shown (2): noise, hum",
        "no honest p-value",
        "on the training rows",
        "Interactions were sought in sets of up to 5 among 5",
        "method significant, level 0.05",
    ):
        assert phrase in words(reduct)
    assert not re.search("Note|exact reduct|Shortened|Weak", str(reduct))


def test_a_limit_that_parts_partners_is_noted(table):
    text = words(rg.reduce(table, "significant", max_attributes=2))
    assert "Left out as over the limit (1)" in text
    assert "it cuts off partners" in text


def test_a_weak_attribute_is_marked(table, reduct):
    needed = significance_threshold(np.array(table.encoded.sizes), 0.05) / DECADE
    assert reduct.evidence[0].threshold == pytest.approx(needed)
    last = reduct.evidence[-1]._replace(evidence=needed - 0.5, threshold=0.1, partners=())
    weakened = dataclasses.replace(reduct, evidence=(*reduct.evidence[:-1], last))
    assert (reduct.weak, weakened.weak) == ((), (last.attribute,))
    assert weakened.to_dict()["weak"] == [last.attribute]
    assert weakened.to_frame()["weak"].tolist() == [False, False, True]
    assert str(weakened).splitlines()[4].endswith("weak")
    assert f"Weak is under the {needed:.1f}" in str(weakened)


def test_what_is_kept_on_request_is_not_called_significant(table):
    reduct = rg.reduce(table, "significant", keep="noise")
    assert re.search("noise .* on request\n", str(reduct))
    assert reduct.weak == ()
    reduct = rg.reduce(table.select(["noise", "hum"]), "significant", keep="noise")
    assert str(reduct).startswith("Kept on request for 'class': 1 of 2 attributes; no other is")


def test_nothing_is_significant(table):
    reduct = rg.reduce(table.select(["noise", "hum"]), "significant")
    assert str(reduct).startswith("No attribute is significant for 'class'")
    assert "does not prove that none matters" in words(reduct)
    assert "improves" not in str(reduct)
    assert reduct.to_frame().empty
    assert "There is no proof" in reduct.to_text(proof=True)
    assert "The search took no step" in reduct.to_text(steps=True)


def test_a_significant_result_says_that_it_is_exact():
    rows = np.arange(60)
    reduct = rg.reduce(table_of(np.c_[rows % 2, rows % 3], rows % 2), "significant")
    assert "also an exact reduct" in str(reduct)
    assert "Proof: for each" in reduct.to_text(proof=True)


def test_the_frame_and_the_plot_have_the_evidence(reduct):
    frame = reduct.to_frame()
    assert [*frame.iloc[:, :5].itertuples(index=False, name=None)] == list(reduct.evidence)
    ax = reduct.plot(pytest.importorskip("matplotlib.figure").Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(reduct)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(frame["evidence"]))
    assert list(ax.figure.axes[1].lines[0].get_xdata()) == list(frame["gain"])


@pytest.mark.parametrize("method", METHODS)
def test_steps_and_proofs_are_on_request(table, method):
    reduct = rg.reduce(table, method)
    assert_fits(str(reduct))
    assert f"method {reduct.method}" in str(reduct)
    assert "on the training rows" in str(reduct)
    assert not re.search("Steps|Proof", str(reduct) + reduct.to_text())
    assert reduct.to_text(steps=True).count("\n") > reduct.to_text().count("\n") + len(reduct.steps)
    assert ("Proof" in reduct.to_text(proof=True)) == bool(reduct.proof)


@pytest.mark.parametrize("method", ["significant", "resemblance"])
@pytest.mark.parametrize("stem", ["x", "a long name " * 20, "名前" * 30, "\x1b[2J"])
@pytest.mark.parametrize(
    ("n_kept", "n_left", "n_notes"), [(300, 20_000, 3), (9, 3, 0), (0, 40, 1), (14, 0, 2)]
)
def test_any_reduct_fits_a_screen(table, method, stem, n_kept, n_left, n_notes):
    names = [f"{stem}{n}" for n in range(n_kept + n_left)]
    kept, reasons = names[:n_kept], ["redundant", "no effect", "over the limit"]
    evidence = [
        rg.Evidence(name, 1e7 / 30**n if n < 9 else 1, 5, 0.5, tuple(kept[:3] if n == 1 else ()))
        for n, name in enumerate(kept)
    ]
    findings = {
        "evidence": tuple(evidence),
        "left_out": {name: reasons[n % 3] for n, name in enumerate(names[n_kept:])},
        "scanned": {2: 4096, 3: 100},
    }
    reduct = dataclasses.replace(
        rg.reduce(table, method),
        attributes=tuple(kept),
        attributes_before=len(names),
        decision=stem,
        exact=True,
        total_weight=2**31 - 1,
        conflicts=2**60,
        conflicts_before=2**59,
        notes=(f"{stem!r} and so on. " * 25,) * n_notes,
        **(findings if method == "significant" else {}),
    )
    assert_fits(text := str(reduct))
    assert "\x1b" not in text
    assert text.count("Note:") == n_notes
    whole = reduct.to_text()
    assert all(repr(name)[1:-1] in whole for name in kept)
    if n_kept == 300:
        assert "Shortened. See --full" in text
        assert re.search(r"and 2\d\d more", text)


def test_a_cut_list_counts_what_it_leaves_out():
    reduct = rg.reduce(table_of(np.eye(301, 300, dtype=int), np.arange(301) == 300), "resemblance")
    shown = re.findall(r"\bx\d+", str(reduct))
    assert shown == list(reduct)[: len(shown)]
    assert f"and {300 - len(shown)} more" in str(reduct)


@pytest.mark.parametrize("text", ["a few short words " * 9, "x" * 200, "東京 " * 50 + "都" * 50])
def test_text_is_fitted_by_its_width(text):
    assert display_width(shorten(text, 21)) <= 21
    assert shorten(text, 21).endswith(text[-2:])
    assert "".join(fit_lines(text, 21).split()) == "".join(text.split())
    assert max(map(display_width, fit_lines(text, 21).splitlines())) <= 21
    assert re.fullmatch(r".*\n.*\.\.\.", fit_lines(text, 21, 2))


def test_the_flags_of_the_command(write):
    command = "reduce", write(WEATHER), "--method", "resemblance"
    for flags in [], ["--full"], ["--steps"], ["--proof"], ["--steps", "--proof"]:
        printed = run(*command, *flags).stdout
        assert ("Steps of" in printed) == ("--steps" in flags)
        assert ("Proof:" in printed) == ("--proof" in flags)
    assert run(*command, "--json").stdout == run(*command, "--json", "--steps").stdout


def test_the_command_leaves_room_for_the_notes_on_reading():
    result = run("reduce", "example:digits", "--method", "significant")
    assert result.stderr
    assert_fits(result.stderr + result.stdout)


def test_the_demo_finds_its_causes():
    reduct = rg.reduce(rg.read_table("example:noisy"))
    assert sorted(reduct) == ["cause_a", "cause_b", "cause_c"]
    assert (reduct.left_out["echo_of_a"], reduct.notes) == ("redundant", ())
