"""One small table as delimited text, in the many ways that people save it."""

import bz2
import gzip
import lzma
import re

from tests.helpers.generate import zipped

CLEAN = "colour,size,class\nred,1,yes\nblue,2.5,no\n?,?,no\n"
BODY = CLEAN.partition("\n")[2]
INDEXED = ",colour,size,class\n0,red,1,yes\n1,blue,2.5,no\n2,?,?,no\n"
SPELLINGS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("yes\n", "yes\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "colour  size class\n red       1 yes \n blue\t2.5  no\n?   ? no\n",
    "spaces and quotes": 'colour  size class\n"red"  1 "yes"\n"blue" 2.5 no\n? ? no\n',
    "spaces round cells": CLEAN.replace(",", " , "),
    "spaces round quotes": CLEAN.replace(",no\n", ', "no" \n', 1).replace(",size", ', "size"'),
    "quoted": CLEAN.replace(",", '","').replace("\n", '"\n"').join('"\n')[:-2],
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n,,\n  \n,\n"),
    "rows of separators": CLEAN + ",,\n , ,\n",
    "empty cells": CLEAN.replace("?,?", ",NA"),
    "separators at line ends": CLEAN.replace("\n", ",\n"),
    "separators after rows": "colour,size,class\n" + BODY.replace("\n", ",\n"),
    "a separator after the header": "colour,size,class,\n" + BODY,
    "a title": '"Survey, 2nd"\n\n' + CLEAN,
    "a title with a comma": "Survey of 3 May, 2024\n" + CLEAN,
    "titles from a spreadsheet": "Survey,,\nMarch,,\n" + CLEAN,
    "details above": "Source,Shop\nMade,2024-01-02\n\n" + CLEAN,
    "comments": "# Exported: today, at noon\n# Source: shop\n" + CLEAN,
    "details as wide as the table": "Source,Shop,Till\n\n" + CLEAN,
    "a comment as wide as the table": "# Made today, by Ann, v2\n" + CLEAN,
    "details with colons": "Author:,Ann,x\nDate:,today,y\n\n" + CLEAN,
    "a title as wide as the table": "Flu study, Warsaw, spring\n" + CLEAN,
    "a rule": CLEAN.replace("red", "---,:--:,---\nred"),
    "units with dashes": "colour,size,class\n-,cm,-\n" + BODY,
    "means and a footnote": CLEAN + "Average,1.75,\n\nSource: the shop,,\n",
    "a code fence": "```\n" + CLEAN.replace("blue", "# A remark\nblue") + "```\n",
    "DOS's last byte": CLEAN + "\x1a",
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "runs of tabs": "colour\tsize\tclass\nred\t\t1\tyes\nblue\t2.5\tno\n?\t\t?\t\tno\n",
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "R's row names with commas": INDEXED[1:],
    "two columns of row labels": re.sub("(?m)^(?=.)", "a,", INDEXED)[1:],
    "a hint for Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Details,,Values\n" + CLEAN,
    "units": "colour,size,class\n,cm,\n" + BODY,
    "totals": CLEAN + "Total,3.5,\n",
    "two files joined": CLEAN.replace("blue", "colour,size,class\nblue"),
    "decimal commas": "Survey\n" + CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas in quotes": CLEAN.replace("2.5", '"2,5"'),
    "pandas' index": INDEXED,
    "pandas' index, saved twice": "Unnamed: 0" + INDEXED,
    "R's row names": '"colour" "size" "class"\n"1" red 1 yes\n"2" blue 2.5 no\n"3" ? NA no',
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "zip": zipped({"a/t.csv": CLEAN, "README.txt": "Hello", "__MACOSX/a/._t.csv": "\0"}),
}
