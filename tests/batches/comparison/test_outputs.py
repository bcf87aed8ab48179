"""Names stay text in Markdown, LaTeX, CSV, plots and the page, and each holds the figures."""

import csv
import io
import json
import shutil
import subprocess

import pytest

import roughgpu as rg
from roughgpu.batches.comparison import latex
from roughgpu.batches.comparison.page import write_index
from tests.helpers.commands import run
from tests.helpers.comparisons import MARKED_UP, store, study

TABLES = [*MARKED_UP, *(f"table {n}" for n in range(37))]
ODD_FOLDERS = {
    "one of each": [("t", "x", 1)],
    "no table in common": [("t", "x", 1, 0.5), ("u", "y", 2, 0.6)],
    "all ties": [(table, method, 0, 0.5) for table in "tu" for method in "xyz"],
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return study(tmp_path_factory.mktemp("out"), TABLES, MARKED_UP)


@pytest.fixture(scope="module")
def comparison(out):
    return rg.compare(out, methods=MARKED_UP, measures=["accuracy", "size"])


def test_markdown(comparison):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(comparison.to_markdown())
    inlines = [token.children for token in tokens if token.type == "inline"]
    kinds = {
        child.type.removesuffix("_open").removesuffix("_close") for c in inlines for child in c
    }
    assert kinds == {"text", "strong", "em"}
    texts = ["".join(child.content for child in children) for children in inlines]
    start = texts.index("Attributes kept of the whole table")
    assert texts[start + 1 : start + 9] == ["table", "all attributes", *MARKED_UP]
    for table in MARKED_UP:
        place = texts.index(table, start + 9)
        sizes = comparison["size"].figures[table].values()
        assert texts[place + 1 : place + 8] == list(map(str, sizes))


def test_csv(comparison):
    header, *rows = csv.reader(io.StringIO(comparison.to_csv()))
    inert = ["'=1+1" if name == "=1+1" else name for name in MARKED_UP]
    assert header == ["measure", "row", "name", "all attributes", *inert]
    assert not any(cell.startswith("=") for row in rows for cell in row)
    cells = {(row[1], row[2]): row[4:] for row in rows if row[0] == "accuracy:tree"}
    standings = comparison["accuracy:tree"]
    assert list(map(float, cells["table", "'=1+1"])) == [*standings.figures["=1+1"].values()][1:]
    assert list(map(float, cells["mean rank", ""])) == [*standings.mean_ranks.values()]
    assert float(cells["Friedman p", ""][0]) == standings.p_value
    pair = standings.pairs[0]
    assert (pair.method, pair.other) == (MARKED_UP[0], MARKED_UP[1])
    assert cells["wins against", pair.other][:2] == [str(pair.wins), ""]
    assert cells["wins against", pair.method][:2] == ["", str(pair.losses)]
    assert float(cells["Holm p against", pair.other][0]) == pair.holm_p_value


def test_latex_escapes():
    assert latex.escaped("a_b 5% R&D #$ {x}") == r"a\_b 5\% R\&D \#\$ \{x\}"
    assert latex.escaped(r"[*\a~--") == r"{[}{*}\textbackslash{}a\textasciitilde{}-{}-"


def test_latex_compiles_with_each_table_on_one_page(out, tmp_path, lacking):
    if not shutil.which("pdflatex") or subprocess.run(["kpsewhich", "booktabs.sty"]).returncode:
        lacking("the test of LaTeX needs pdflatex on the PATH, and booktabs")
    letters = "".join(map(chr, [*range(32, 127), *range(0xAE, 0x190), *range(0x3B1, 0x3CA)]))
    store(odd := tmp_path / "odd", letters, "x")
    store(long := study(tmp_path / "long", map(str, range(60)), "xy"), "with a gap", "x")
    for folder, n_floats in (out, 9), (odd, 3), (long, 13):
        text = run("compare", folder, "--format", "latex").stdout
        (tmp_path / "tables.tex").write_text(text, "utf-8")
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "tables.tex"]
        log = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
        assert log.returncode == 0, log.stdout[-1000:]
        assert b"Float too large" not in log.stdout
        assert b"Overfull" not in log.stdout
        assert text.count(r"\begin{table}") == n_floats


@pytest.mark.parametrize("name", ODD_FOLDERS)
def test_every_output_of_an_odd_folder(tmp_path, name):
    for arguments in ODD_FOLDERS[name]:
        store(out := tmp_path / "out", *arguments)
    for form in "text", "markdown", "latex", "csv":
        result = run("compare", out, "--format", form)
        assert result.exit_code == 0
        assert not {"nan", "None"} & {*result.stdout.replace(",", " ").split()}
    page = tmp_path / "page.html"
    printed = run("compare", out, "--json", "--measure", "size", "--report", page).stdout
    assert json.loads(printed) == rg.compare(out, measures="size").to_dict()
    assert "Attributes kept" in page.read_text("utf-8")


def test_a_report_does_not_replace_the_page_of_the_batch(out, tmp_path):
    write_index(page := tmp_path / "index.html", "Batch: none", tmp_path, [])
    assert "would be lost" in run("compare", out, "--report", page).stderr
