"""Baskets are not mined as a table, and tables are not taken for baskets."""

import pandas as pd
import pytest

import roughgpu as rg
from tests.association.test_read_baskets import FIMI, LONG, PADDED, RAGGED, joined, random_baskets
from tests.helpers.commands import run


@pytest.mark.parametrize(
    "text",
    [RAGGED, PADDED, LONG, FIMI, "V1,V2,V3\n" + PADDED, joined(random_baskets(1), " ")],
)
def test_baskets_are_not_mined_as_a_table(write, text):
    path = write(text)
    for decision in "auto", None:
        with pytest.raises(rg.InputError, match="read_baskets"):
            rg.association_rules(rg.read_table(path, decision))
    result = run("associate", path)
    assert (result.exit_code, "--baskets" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "home,away\n" + "ajax,psv\npsv,az\naz,ajax\npsv,ajax\n" * 2,
        "q1,q2,q3\n" + "yes,no,\nno,no,yes\nno,,\nyes,yes,no\n" * 2,
        "rank1,rank2,rank3\n" + "a,b,c\nb,c,a\nc,a,b\n" * 2,
        "order,item,class\n1,tea,p\n1,jam,q\n2,tea,p\n",
        "id,item\n1,tea\n2,jam\n3,tea\n",
        "red,big,\nblue,small,p\nred,,\nblue,big,q\n",
        "3 1 2\n1 2 3\n2 3 1\n1 3 2\n",
    ],
)
def test_tables_are_not_taken_for_baskets(write, text):
    assert rg.frequent_itemsets(rg.read_table(write(text), None))


def test_a_table_without_rules_points_to_the_option(write):
    result = run("associate", write("a,b\n1,1\n1,2\n2,1\n2,2\n"))
    assert (result.exit_code, "--baskets" in result.stderr) == (0, True)


def sales(**columns):
    """A row for each item of 60 baskets, in columns that are made from those two."""
    rows = pd.Series(random_baskets(2)).explode().astype(int)
    return pd.DataFrame({name: make(rows.index, rows.array) for name, make in columns.items()})


def order(baskets, items):
    return baskets


def product(baskets, items):
    return [f"no. {item}" for item in items]


def parity(baskets, items):
    return (baskets + items) % 2


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            sales(user=parity, order_id=order, product=product, reordered=parity).to_csv(),
            ("order_id", "product"),
        ),
        (sales(Bon=order, Artikel=product).to_csv(index=False, sep=";"), ("Bon", "Artikel")),
        (sales(a=order, b=product).to_csv(index=False, header=False), ("first", "last")),
    ],
)
def test_an_item_in_each_line_is_refused_with_names_that_work(write, text, names):
    path, advice = write(text), "basket={!r}, item={!r}".format(*names)
    with pytest.raises(rg.InputError, match=advice):
        rg.association_rules(rg.read_table(path, None))
    with pytest.raises(rg.InputError, match=advice):
        rg.read_baskets(path)
    expected = [sorted(product(None, basket)) for basket in random_baskets(2)]
    assert list(rg.read_baskets(path, *names)) == expected


@pytest.mark.parametrize("spell", [",".join, ", ".join, str])
@pytest.mark.parametrize("others", [[], ["order", "city"]])
def test_baskets_in_one_cell(write, spell, others):
    lists = [sorted(product(None, basket)) for basket in random_baskets(3)]
    frame = pd.DataFrame({"order": range(60), "city": "Rome", "product": map(spell, lists)})
    path = write(frame[[*others, "product"]].to_csv(index=False))
    with pytest.raises(rg.InputError, match="read_baskets"):
        rg.association_rules(rg.read_table(path, None))
    assert list(rg.read_baskets(path)) == lists
    assert not others or list(rg.read_baskets(path, "order", "product")) == lists


@pytest.mark.parametrize(
    "frame",
    [
        sales(id=lambda baskets, _: range(len(baskets)), product=product, price=parity),
        sales(order=order, item=product, **dict.fromkeys("abcde", parity)),
        sales(customer=order, product=product, churn=parity),
        sales(age=order, score=lambda _, items: items),
        sales(order=lambda b, _: range(len(b)), item=lambda _, items: [f"{i}, big" for i in items]),
    ],
)
def test_tables_about_sales_are_not_taken_for_baskets(write, frame):
    assert rg.frequent_itemsets(rg.read_table(write(frame.to_csv(index=False)), None), 0.02)
