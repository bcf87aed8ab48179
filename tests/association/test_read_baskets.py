"""Baskets from files and frames, in every form and in messy spellings."""

import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import roughgpu as rg
from roughgpu.readers.baskets import words
from roughgpu.readers.text.delimited import Delimited
from tests.helpers.commands import run
from tests.oracles import association as naive

SHOP = [["milk", "tea"], ["jam", "milk", "tea"], ["jam"], ["milk", "tea"], ["jam", "tea"]]
RAGGED = "tea,milk\ntea,milk,jam\njam\nmilk,tea\njam,tea\n"
PADDED = "tea,milk,\ntea,milk,jam\njam,,\nmilk,tea,\njam,tea,\n"
LONG = "order,item\n9,tea\n2,tea\n9,milk\n2,milk\n2,jam\n7,jam\n1,milk\n1,tea\n5,jam\n5,tea\n"
FIMI = "1 2 3\n2 3 4\n1 3 4\n1 2 4\n"
NAMED = {"basket": "order", "item": "item"}


def random_baskets(seed):
    rng = np.random.default_rng(seed)
    return [rng.choice(12, rng.integers(1, 7), replace=False).tolist() for _ in range(60)]


def padded_frame(lists):
    return pd.DataFrame([dict(enumerate(basket)) for basket in lists])


def joined(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("spell", [int, "item{}".format, "{:03}".format])
def test_every_form_gives_the_rules_of_lists(write, tmp_path, monkeypatch, spell):
    monkeypatch.setattr(words, "PART_BYTES", 100)
    lists = [[*map(spell, basket)] for basket in random_baskets(0)]
    padded = padded_frame(lists)
    long = pd.Series(lists, name="item").explode().infer_objects().rename_axis("order")
    long = long.reset_index().sample(frac=1, random_state=0)
    long.to_parquet(tmp_path / "long.parquet")
    padded.rename(columns=str).to_parquet(tmp_path / "padded.parquet")
    pd.DataFrame({"n": range(60), "items": lists}).to_parquet(tmp_path / "lists.parquet")
    forms = [
        rg.read_baskets(write(joined(lists, ","), "ragged.csv")),
        rg.read_baskets(write(joined(lists, " "), "fimi.dat")),
        rg.read_baskets(write(padded.to_csv(index=False, header=False), "padded.csv")),
        rg.read_baskets(write(padded.to_csv(), "by_pandas.csv")),
        rg.read_baskets(write(long.to_csv(index=False), "long.csv"), **NAMED),
        rg.read_baskets(tmp_path / "long.parquet", **NAMED),
        rg.read_baskets(tmp_path / "padded.parquet"),
        rg.read_baskets(tmp_path / "lists.parquet"),
        rg.read_baskets(padded),
        rg.read_baskets(pd.DataFrame({"items": lists})),
        rg.read_baskets(long, **NAMED),
        rg.read_baskets(pa.Table.from_pandas(long), 0, "last"),
    ]
    expected = list(rg.association_rules(lists, 0.05, 0.4))
    assert len(expected) > 20
    for baskets in forms:
        assert sorted(baskets) == sorted(map(sorted, lists))
        assert list(rg.association_rules(baskets, 0.05, 0.4)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(RAGGED.replace(",", mark) for mark in [",", ";", "\t", "|", " ", " , ", "   ", '","']),
        *(RAGGED.replace("\n", end) for end in ["\r\n", "\r", "\n\n", " \n", ",\n"]),
        RAGGED.strip(),
        "\ufeff" + RAGGED,
        "sep=;\n" + RAGGED.replace(",", ";"),
        RAGGED.replace("tea", '"tea"'),
        RAGGED.replace("tea", "TEA", 1),
        RAGGED.replace("jam\n", "jam,jam\n"),
        PADDED + ",,\n",
        PADDED.replace(",,", ",NA,NA").replace(",\n", ",NA\n"),
        "item1,item2,item3\n" + PADDED,
        "V1,V2,V3\n" + PADDED,
        "item2,item3,item1,till\n" + PADDED.replace("\n", ",west\n"),
        f"```csv\n{RAGGED}```\n",
        "items\n" + RAGGED,
        "Our sales\nItem 1,Item 2,Item 3\n" + PADDED,
        "Our sales\n\n" + RAGGED,
        "Sales of the week,,\n" + PADDED,
        "# from the till, by hand\n" + RAGGED,
        "id,item1,item2,item3\n" + joined(enumerate(PADDED.split()), ","),
        "tid,items\n" + joined(enumerate(f'"{line}"' for line in RAGGED.split()), ","),
    ],
)
def test_spellings_of_a_basket_in_each_line(write, text):
    text = joined([[f'"{line}"'] for line in text.split()], "") if '","' in text else text
    assert list(rg.read_baskets(write(text))) == SHOP


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("007,7\n7\n", {}, [["007", "7"], ["7"]]),
        ("whole milk\nrye bread,jam\n", {}, [["whole milk"], ["jam", "rye bread"]]),
        ("whole milk\njam\n", {"separator": ","}, [["whole milk"], ["jam"]]),
        ('12" pizza,"tea, ""iced"""\n', {}, [['12" pizza', 'tea, "iced"']]),
        ("Sales of 2\n@ITEM=1=tea\n1 2\n2\t3 \n3\n", {}, [[1, 2], [2, 3], [3]]),
        ("item1,item2\nitem3\n", {}, [["item1", "item2"], ["item3"]]),
        ("item1,item2\ntea\n", {"header": False}, [["item1", "item2"], ["tea"]]),
        ("item1,item2\ntea\n", {"guess": False}, [["item1", "item2"], ["tea"]]),
        ("tea,jam\ntea\n", {"header": True}, [["tea"]]),
        ("1,2,3\n,3\n3,1\n", {"ignore": "first"}, [[2, 3], [3], [1]]),
        ("tea,Tea\n", {"letter_case": "keep"}, [["Tea", "tea"]]),
        ("caf\u00e9,cafe\u0301\n", {}, [["caf\u00e9"]]),
        ("order,item\n1,5\nNA,6\n1,NA\n", NAMED, [[5]]),
        ("a b\nc d\ne f\na b,e f\n", {}, [["a b"], ["c d"], ["e f"], ["a b", "e f"]]),
        ("1A,2,3\n2,3\n2\n", {}, [["1A", "2", "3"], ["2", "3"], ["2"]]),
        ("a,A\n", {}, [["A", "a"]]),
        ("tea,-,?\n", {"missing": "-"}, [["tea"]]),
        ("Sales\n\norder;item\n01;007\n1;7\n;8\n01;7\n", NAMED, [["007", "7"], ["7"]]),
        ("1,a\n2,b\n1,c\n", {"basket": 0, "item": 1, "header": False}, [["a", "c"], ["b"]]),
        ("c,d,i\n1,1,a\n1,2,b\n1,1,c\n", {"basket": ["c", "d"], "item": "i"}, [["a", "c"], ["b"]]),
        ("order,item,qty\n1,a,0\n1,b,\n", NAMED, [["b"]]),
        ("order,item,qty\n1,a,0\n", NAMED | {"ignore": "qty"}, [["a"]]),
    ],
)
def test_what_an_item_is(write, text, options, expected):
    assert list(rg.read_baskets(write(text), **options)) == expected


@pytest.mark.parametrize("separator", [",", " "])
def test_arrays_split_lines_as_the_dialect_does(separator):
    def cells(split):
        texts = iter(split.texts.take(pa.array(split.codes)).to_pylist())
        lines = ([next(texts) for _ in range(n)] for n in split.lengths)
        return [line for line in ([*filter(None, line)] for line in lines) if line]

    rng, n_compared = np.random.default_rng(0), 0
    pieces = ["a", "é", ",", ",", " ", "\t", "\n", "\r\n", '"', '"b, c"', '""']
    for i in range(1500):
        data, unused = "".join([*rng.choice(pieces, 7), "\n"]).encode(), [(), {0}, {1}][i % 3]
        if quick := words.by_arrays(data, separator, unused):
            lines = [line.decode() for line in data.splitlines(keepends=True)]
            plain = words.by_dialect(Delimited(separator).records(lines, 1), unused)
            assert cells(quick) == cells(plain), data
            n_compared += 1
    assert n_compared > 300


@pytest.mark.parametrize("seed", range(4))
def test_returns_cancel_purchases(write, seed):
    sales = np.random.default_rng(seed).integers([0, 0, -2], [15, 4, 4], (80, 3)).tolist()
    frame = pd.DataFrame(sales, columns=["order", "item", "n"])
    for source in frame, write(frame.to_csv(index=False)):
        baskets = rg.read_baskets(source, **NAMED, quantity="n")
        assert list(baskets) == naive.baskets_of_sales(sales)
        assert "adds up to 0 or less" in baskets.notes[0]


def test_packed_piped_and_other_encodings(tmp_path, monkeypatch):
    (packed := tmp_path / "shop.gz").write_bytes(gzip.compress(RAGGED.encode("utf-16")))
    assert list(rg.read_baskets(packed)) == SHOP
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LONG.encode())))
    assert list(rg.read_baskets("-", **NAMED)) == SHOP


def test_sheets(tmp_path):
    pytest.importorskip("xlsxwriter")
    path = tmp_path / "shop.xlsx"
    for frame, header, options in [
        (padded_frame(SHOP), False, {}),
        (padded_frame(SHOP).add_prefix("item"), True, {}),
        (pd.read_csv(io.StringIO(LONG)), True, NAMED),
    ]:
        frame.to_excel(path, header=header, index=False, startrow=1, engine="xlsxwriter")
        assert list(rg.read_baskets(path, **options)) == SHOP
        with pytest.raises(rg.InputError, match="read_baskets"):
            rg.association_rules(rg.read_table(path, None))


def test_a_first_line_that_may_be_a_header_is_noted(write):
    baskets = rg.read_baskets(write("first,second\n" + RAGGED))
    assert (len(baskets), "header=True" in baskets.notes[0]) == (6, True)


def test_frames_without_baskets():
    for source, message in (padded_frame(SHOP)[:0], "no baskets"), (pd.Series(SHOP), "straight"):
        with pytest.raises(rg.InputError, match=message):
            rg.read_baskets(source)


def test_the_baskets_are_a_sequence_that_takes_weights(write):
    baskets = rg.read_baskets(write(RAGGED + "\n"))
    assert (baskets[-1], baskets[1:3], baskets.items) == (SHOP[-1], SHOP[1:3], tuple(SHOP[1]))
    assert repr(baskets).startswith("5 baskets of 3 items")
    assert "1 empty basket" in baskets.notes[0]
    (commonest,) = rg.frequent_itemsets(baskets, top=1, weights=[0, 1, 5, 1, 1])
    assert (commonest.items, commonest.rows) == ({"jam"}, 7)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n", {}, "has no baskets"),
        ('[["tea", "milk"], ["jam"]]', {}, "as JSON"),
        ("?,?\n", {}, "No basket has an item"),
        ('tea,"milk\njam\n', {}, "Line 1 .* never closed"),
        (LONG, {}, "basket='order', item='item'"),
        (LONG, {"item": "item"}, "name both"),
        (LONG, {"basket": "ordre", "item": "item"}, "Did you mean 'order'"),
        (LONG, {"basket": "item", "item": "item"}, "both basket and item"),
        (LONG, NAMED | {"quantity": "item"}, "'tea' in line 2, which is no quantity"),
        (RAGGED, {"ignore": "id"}, "No column is named 'id'"),
        ("tea,milk\n1,0\n1,1\n0,1\n", {}, "--one-hot"),
        ("tea,milk,jam\n2,0,0\n1,3,3\n0,1,0\n", {}, "--one-hot"),
    ],
)
def test_bad_input(write, text, options, message):
    with pytest.raises(rg.InputError, match=message):
        rg.read_baskets(write(text), **options)


def test_the_command(write, tmp_path):
    def answer(*arguments):
        result = run("associate", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    ragged, long, fimi = write(RAGGED, "a.csv"), write(LONG, "b.csv"), write(FIMI, "c.dat")
    rules = answer(ragged, "--baskets", "--report", tmp_path / "page.html")
    assert rules == answer(long, "--baskets", "--basket", "order", "--item", "item")
    assert "5 baskets of 3 items" in (tmp_path / "page.html").read_text("utf-8")
    assert rules["count"] == answer(ragged, "--baskets", "--drop-redundant")["count"] + 1 == 2
    assert answer(ragged, "--baskets", "--min-lift", 1.3)["count"] == 0
    assert answer(ragged, "--baskets", "--containing", "jam")["count"] == 1
    top = answer(ragged, "--baskets", "--top", 4, "--filter", "length > 1")["itemsets"]
    assert [itemset["itemsets"] for itemset in top] == [["milk", "tea"]]
    assert answer(fimi, "--baskets", "--antecedent", 1, "--min-confidence", 0.6)["count"] == 3
    assert answer(fimi, "--no-guess", "--no-header", "--separator", "space")["count"] == 14
    quantities = write(joined([["tea", "jam"], *([n // 2, n % 2] for n in range(60))], ","))
    assert answer(quantities, "--one-hot", "--top", 1)["itemsets"][0]["count"] == 58
    assert (
        "Did you mean 'milk'" in run("associate", ragged, "--baskets", "--containing", "mlk").stderr
    )
    for bad in ["--bins", 3], ["--one-hot"], ["--top", 3, "--min-lift", 1], ["--filter", "tea"]:
        assert run("associate", ragged, "--baskets", *bad).exit_code == 2
