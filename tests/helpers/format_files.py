"""Small tables in the formats that declare types, and in those that are not text."""

import io
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

READ = {"code": ["1", "2", None], "size": [7, None, 0.5], "kind": ["a", "B", "b"]}
ARFF = "@relation r\n@attribute code {1,2}\n@attribute size real\n@attribute kind {a,B,b}\n@data\n"
C45_NAMES = "| A comment.\na, B, b. | The classes.\n\ncode: 1,\n  2.\nsize: continuous.\n"
FILES = {
    "dense.arff": ARFF + "1,007,a\n2,?,B\n?,.5,b\n",
    "loose.arff": "% About\n\n@RELATION 'r r'\n@Attribute 'code'\t{ '1', \"2\" } % so\n"
    "@ATTRIBUTE size INTEGER[0,9]\n@attribute kind{a B b}\n@DATA\n% a,b,c\n"
    " '1' , 7 , \"a\" % one, two\n2\t?\tB\n\n?,0.5,'b'%\n",
    "commas.arff": ARFF.replace("a,B", "a,\n  B") + "1,7,a,\n2,?,B,\n?,.5,b,\n",
    "weka.arff": "@relation'r'\n@attribute code, {1 2,}%so\n@attribute'size''real'\n"
    "@attribute kind {a B,\n b\n}\n@data%\n1 7,a%so, it's\n2,,?,,B\n? .5,,b\n",
    "from a sheet.arff": (ARFF + "\n1,7,a\n2,?,B\n?,.5,b\n").replace("\n", ",,,,\n"),
    "spaced sparse.arff": ARFF + "{1 7 2 a}\n{0,2,,1 ?, 2 'B'},\n{0 ? 1 .5 2 b}%so\n",
    "inputs.dat": "@relation r\n@attribute kind\n# A remark\n@attribute code{1, 2}\n"
    "@attribute size real[0.0,9.0]\n@inputs code,\n size,\n#@outputs size\n"
    "@data\na, 1, 7.0\nB, 2, <null>\nb, <null>, 0.5\n",
    "sparse.arff": ARFF + "{1 7}\n{0 2, 1 ?, 2 'B'}\n?,.5,b\n",
    "keel.dat": "@relation r\n@attribute kind {a, B, b}\n@attribute code {1, 2}\n"
    "@attribute size real [0.0, 9.0]\n@attribute spare real\n@inputs code, size\n@outputs kind\n"
    "@data\na, 1, 7.0, 0\nB, 2, <null>, 0\nb, <null>, 0.5, 0\n",
    "orange.tab": "kind\tnote\tcode\tskip\tsize\na B b\tstring\td\td\tcontinuous\n"
    "class\t\t\ti\tunit=cm\na\tx\t1\tx\t7\nB\ty\t2\tx\nb\tz\t~\tx\t0.5\n",
    "no flags.tab": "code\tsize\tkind\nd\tc\td\n\t\t\n1\t7\ta\n2\t.\tB\nNA\t0.5\tb\n",
    "edited.txt": "Survey\n\ncode\tsize\tkind\nd\tc\td\n \n\t\tclass\n1\t7\ta\n2\t\tB\n\t.5\tb\n",
    "prefixes.csv": "cD#kind,D#code,mS#note,C#size\na,1,x,7\nB,2,y,?\nb,?,z,.5\n",
    "role last.csv": "Dc#kind,D#code,Sm#note,N#size\na,1,x,7\nB,2,y,?\nb,?,z,.5\n",
    "saved.csv": "code,size,kind\n1 2,continuous,B a b\n,,\n1,7,a\n2,,B\n,.5,b\n",
    "letters.csv": "code,size,kind\nd,c,d\n,,\n1,7,a\n2,,B\n,.5,b\n",
    "labels.csv": "code,size,kind\nd,c,d\nu=x,u=cm,u=y\n1,7,a\n2,,B\n,.5,b\n",
    "all flags.tab": "kind\tcode\tsize\tx\nd\td\tc\td\nc\tu=x\tu=y\tm\n"
    "a\t1\t7\tx\nB\t2\t\tx\nb\t\t.5\tx\n",
    "multiclass.tab": "kind\tcode\tsize\nd\td\tc\nmulticlass\t\t\na\t1\t7\nB\t2\nb\t\t.5\n",
    "partial.dat": '\\beginheader\ncode nominal {"1"}\nsize numeric\nkind decision nominal {"a"}\n'
    "\\endheader\n1 7 a\n2 ? B\n? .5 b\n",
    "rseslib.dat": "\\beginheader\n# About\nmissing_value MISSING, -\nkind decision, nominal\n"
    'code nom {"1" "2"}\nskip skip\nsize\tc, num\n\\endheader\n\n'
    "a 1 x 7\n# not a row\nB  2 x MISSING\nb - x .5\n",
    "commas.dat": "\\beginheader\ncode nominal\nsize numeric\nkind decision nominal\n\\endheader\n"
    "1,7,a.\n2,?,B.\n?,.5,b.\n",
}
FRAME = pd.DataFrame({**READ, "day": [date(2024, 1, 31), None, date(2024, 1, 2)]}, list("xyz"))


def saved(save, *arguments, **options):
    save(*arguments, data := io.BytesIO(), **options)
    return data.getvalue()


BINARY = {
    "parquet": saved(pyarrow.parquet.write_table, pa.table(FRAME), row_group_size=2),
    "feather": saved(pyarrow.feather.write_feather, pa.table(FRAME), chunksize=2),
}


def workbook(sheets, merged=()):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    return saved(book.save)


SHEET = [
    ["size", "doors", "code", "day", "sure", "class"],
    [1.5, 2, "007", date(2024, 1, 31), True, "Yes"],
    ["2", "5more", "008", "2024-01-02", False, " yes"],
    ["#N/A", None, "007", None, True, "yes"],
]
SHEET_READ = {
    "size": [1.5, 2, None],
    "doors": ["2", "5more", None],
    "code": ["007", "008", "007"],
    "day": [date(2024, 1, 31), date(2024, 1, 2), None],
    "sure": ["TRUE", "FALSE", "TRUE"],
    "class": ["yes"] * 3,
}


def far_cell():
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["CQ1048576"] = "x"
    return saved(book.save)
