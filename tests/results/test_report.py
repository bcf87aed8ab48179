"""Reports in a real browser, and HTML for notebooks."""

import csv
import importlib.util
import io
import re
import shutil
import sys

import numpy as np
import pytest

import roughgpu as rg
from roughgpu.approximations.api import region_sizes
from roughgpu.batches.comparison.page import write_index
from roughgpu.batches.results import results_in, summary_row
from roughgpu.reducts.methods import METHODS
from roughgpu.results import base
from tests.cli.test_commands import run
from tests.helpers.comparisons import MARKED_UP, study
from tests.helpers.generate import random_arrays, table_of

NAMES = ["<script>window.hit=1</script>", r"$\nocommand{x}$ & $y_$", "{{ 7*7 }} 名前", "class"]
VALUES = ["<img src=x onerror=window.hit=1>", "</td></table>", "$x$"]
COMMANDS = {
    "reduce": ["--method", "resemblance"],
    "rules": ["--method", "covering", "--reduct"],
    "cluster": ["-k", 3],
    "evaluate": ["--method", "gini"],
}


@pytest.fixture
def hostile(write):
    rows = np.random.default_rng(0).choice(3, (1500, 3), p=[0.9, 0.07, 0.03])
    cells = np.array(VALUES)[np.column_stack([rows, rows.sum(axis=1) % 3])]
    csv.writer(text := io.StringIO()).writerows([NAMES, *cells])
    return write(text.getvalue(), "<b>&.csv")


@pytest.fixture(scope="module")
def browser(request, lacking):
    if not (path := shutil.which("chromium")):
        lacking("the test of reports needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_page_in_a_browser(browser, hostile, tmp_path, command):
    path = tmp_path / "report.html"
    assert run(command, hostile, *COMMANDS[command], "--report", path).exit_code == 0
    tab, requests, faults = browser.new_page(), [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.goto(path.as_uri())
    assert (requests, faults, tab.evaluate("window.hit")) == ([path.as_uri()], [], None)
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)
    assert tab.title() == "<b>&.csv"
    folded = tab.locator("section summary").all_inner_texts()
    if command == "reduce":
        assert tab.locator("h2").first.inner_text().startswith("Exact reduct")
        assert {"Proof:", "Steps"} <= {text.split()[0] for text in folded}
        assert tab.locator("details table:visible").count() == 0
    for summary in tab.locator("summary").all():
        summary.click()
    assert set(NAMES) <= set(tab.locator("td").all_inner_texts())
    assert tab.locator("figure svg").first.bounding_box()["width"] > 400
    if command in ("reduce", "rules"):
        assert set(NAMES[:3]) <= set(tab.locator("svg text").all_text_contents())
        assert "Regions of each class" in folded
        rules = tab.locator("table", has=tab.get_by_role("button", name="confidence"))
        column = 5 if command == "reduce" else 4  # a list has a column of numbers first
        for is_falling in True, False:
            rules.get_by_role("button", name="rows").click()
            texts = rules.locator(f"td:nth-child({column})").all_inner_texts()
            counts = [int(text.replace(",", "")) for text in texts]
            assert counts == sorted(counts, reverse=is_falling)
            assert max(counts) > 1000 > min(counts)


@pytest.mark.parametrize("width", [360, 1200])
def test_the_evidence_is_on_the_first_screen(browser, hostile, tmp_path, width):
    table, path = rg.read_table(hostile), tmp_path / "report.html"
    rg.write_report(path, table, reduct := rg.reduce(table, "significant"))
    tab = browser.new_page(viewport={"width": width, "height": 700})
    tab.goto(path.as_uri())
    answer = tab.locator("table").first
    assert answer.locator("td:nth-child(2)").all_inner_texts() == list(reduct)
    assert answer.bounding_box()["y"] < 350
    assert set(reduct) <= set(tab.locator("svg text").all_text_contents())
    assert tab.evaluate("[document.documentElement.scrollWidth, window.hit]") == [width, None]


def test_the_page_of_a_batch_shows_every_row_wide_and_narrow(browser, tmp_path):
    out = study(tmp_path / "out", [*MARKED_UP, *map(str, range(37))], MARKED_UP[1:4])
    summary = [summary_row(result, "done", file) for file, result in results_in(out).items()]
    write_index(page := tmp_path / "index.html", "Batch: out", out, summary)
    tab = browser.new_page()
    tab.goto(page.as_uri())
    for width in 360, 1400:
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("[document.documentElement.scrollWidth, window.hit]") == [width, None]
        is_clipped = "boxes => boxes.some(box => box.scrollHeight > box.clientHeight + 1)"
        assert not tab.locator(".scroll").evaluate_all(is_clipped)
    assert tab.locator("table").last.locator("tbody tr").count() == len(summary) == 129
    assert tab.locator("figure svg").count() == 5
    for plot in tab.locator("figure svg").all()[:2]:
        labels = " ".join(plot.locator("text").all_text_contents())
        assert all(name in labels for name in MARKED_UP[1:4])

    accuracy = tab.locator("table").nth(1)
    accuracy.get_by_role("button", name="=1+1").click()
    assert accuracy.locator("tr").last.inner_text().startswith("wins/ties/losses")


@pytest.mark.parametrize("method", METHODS)
def test_the_steps_are_explained_by_their_method(method):
    reduct = rg.reduce(table_of([[0, 0], [1, 0], [1, 1]] * 30, [0, 1, 0] * 30), method)
    assert METHODS[reduct.method].description in reduct._repr_html_()


def test_long_tables_say_that_they_are_cut(monkeypatch, hostile):
    monkeypatch.setattr(base, "NOTEBOOK_ROWS", 2)
    rules = rg.induce_rules(rg.read_table(hostile), "covering")
    assert rules._repr_html_().count("<tr>") == 3
    assert f"The first 2 of {len(rules)} are shown" in rules._repr_html_()


@pytest.mark.parametrize("seed", range(4))
def test_the_regions_of_each_class(backend, seed):
    X, y = random_arrays(seed, rows=30)
    table = table_of(X, y, weights=(weights := np.arange(30) % 3))
    regions = [rg.regions(table, label, "x0") for label in table.classes]
    assert region_sizes(table, "x0") == [
        tuple(weights[rows].sum() for rows in (y == region.concept, region.lower, region.upper))
        for region in regions
    ]


def test_the_regions_have_the_precision_of_the_rules(tmp_path):
    table = rg.DecisionTable.from_arrays([[0]] * 20 + [[1]] * 20, [*"a" * 19, "c", *"b" * 20])
    rg.induce_rules(table, beta=0.1).save(tmp_path / "rules.json")
    rules = rg.load_rules(tmp_path / "rules.json")
    assert rules.beta == rules[:1].beta == 0.9
    rg.write_report(tmp_path / "page.html", table, rules)
    regions = (tmp_path / "page.html").read_text("utf-8").split("Regions of each class")[-1]
    words = " ".join(re.sub("<[^>]*>", " ", regions).split())
    assert "By 1 attribute, at a precision of 0.9," in words
    assert "a 19 20 0 20 1.0000" in words
    assert "c 1 0 0 40" in words


def test_a_missing_extra_and_a_bad_path_stop_before_the_work(monkeypatch, hostile, tmp_path):
    assert "Unknown ending" in run("reduce", "absent.csv", "--report", tmp_path / "x.pdf").stderr
    reduct = rg.reduce(rg.read_table(hostile))
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert importlib.util.find_spec("jinja2") is None
    result = run("reduce", "absent.csv", "--report", tmp_path / "x.html")
    assert (result.exit_code, 'pip install ".[report]"' in result.stderr) == (1, True)
    assert reduct._repr_html_() is None
    assert not (tmp_path / "x.html").exists()


def test_a_page_about_baskets_describes_no_columns(write, tmp_path):
    page = tmp_path / "page.html"
    run("associate", write("tea,milk\ntea\n"), "--baskets", "--report", page)
    text = page.read_text("utf-8")
    assert ("2 baskets of 2 items" in text, "0 attributes" in text) == (True, False)
