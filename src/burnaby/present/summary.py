"""An analysis on about one screen, with the answer first."""

from dataclasses import replace

from burnaby.inference.findings import Findings
from burnaby.present import sentences
from burnaby.present.tables import TABLES
from burnaby.present.terminal import grid, paragraph

MOST_ROWS = 8


def summary(found: Findings) -> str:
    setting = {
        "Data": sentences.data(found),
        "Ignored": " ".join(sentences.removed(found)),
        "Rule": sentences.rule(found),
    }
    if tested := sentences.tests(found):
        setting["Test"] = " ".join(tested)
    blocks = [
        "\n".join(map(paragraph, sentences.answer(found))),
        "\n".join(paragraph(text, f"{label:9}") for label, text in setting.items()),
    ]
    names = [
        "tests",
        "axes",
        "standardised",
        *["confusion"] * (len(found.model.labels) <= MOST_ROWS),
    ]
    for name in names:
        if (table := TABLES[name](found)) is None:
            continue
        if name == "standardised" and len(table.frame) > MOST_ROWS:
            largest = table.frame.sort_values("CV1", key=abs, ascending=False, kind="stable")
            table = replace(table, title=f"{table.title}, largest on CV1 first", frame=largest)
        blocks.append(grid(table, MOST_ROWS, MOST_ROWS))
    return "\n\n".join(blocks)
