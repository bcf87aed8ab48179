"""Which spellings of written words are one value."""

import pytest

import roughgpu as rg
from tests.helpers.generate import decoded


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("CO Co Fe", "CO Co Fe"),
        ("Mb MB GB Gb", "Mb MB GB Gb"),
        ("DM Dm", "DM Dm"),
        ("CO2 Co2", "CO2 Co2"),
        ("No No NO Yes", "No No No Yes"),
        ("OK OK Ok", "OK OK OK"),
        ("NY NY Ny ny", "NY NY NY NY"),
        ("UK UK Uk Peru Peru PERU", "UK UK UK Peru Peru Peru"),
    ],
)
def test_symbols_of_two_letters_stay_apart(write, cells, values):
    path = write("a,y\n" + "".join(f"{cell},p\n" for cell in cells.split()))
    assert decoded(rg.read_table(path, header=True), "a") == values.split()


def test_the_commonest_spelling_is_found_by_weight(write):
    table = rg.read_table(write("a,n,y\nyes,1,p\nyes,1,q\nYes,5,p\n"), weights="n")
    assert table.domains["a"].values == ("Yes",)
