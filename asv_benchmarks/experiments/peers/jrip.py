"""Runs Weka's JRip, with its default options, on frames whose last column is the class."""

import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def as_arff(frame):
    """The header and the line of each row. Names and words become numbers, so none needs quotes."""
    header, columns = ["@relation table"], []
    for position, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind in "iuf" and position < frame.shape[1] - 1:
            header.append(f"@attribute a{position} numeric")
            columns.append(cells.astype(str).where(cells.notna(), "?"))
        else:
            codes, values = pd.factorize(cells, sort=True)
            header.append(f"@attribute a{position} {{{','.join(map(str, range(len(values))))}}}")
            columns.append(["?" if code < 0 else str(code) for code in codes])
    return [*header, "@data"], list(map(",".join, zip(*columns, strict=True)))


def run(jar, arff, train, test):
    """The figures of JRip, trained and tested on the rows at these positions."""
    header, lines = arff
    command = ["java", "-cp", jar, "weka.classifiers.rules.JRip"]
    with tempfile.TemporaryDirectory() as folder:
        for flag, name, rows in ("-t", "train.arff", train), ("-T", "test.arff", test):
            path = Path(folder, name)
            path.write_text("\n".join([*header, *(lines[row] for row in rows), ""]))
            command += [flag, path]
        return figures(subprocess.check_output(command, text=True))


def figures(printed):
    """What Weka's printout says. Its default rule is not counted, as ours is not."""
    premises = [line.partition("=>")[0] for line in printed.splitlines() if "=>" in line]
    asked = [names for premise in premises if (names := re.findall(r"\((a\d+) ", premise))]
    return {
        "accuracy": float(re.findall(r"Correctly Classified Instances +\S+ +(\S+)", printed)[-1]),
        "rules": len(asked),
        "conditions": sum(len(set(names)) for names in asked),
        "comparisons": sum(map(len, asked)),
        "seconds": float(re.search(r"Time taken to build model: (\S+)", printed)[1]),
    }
