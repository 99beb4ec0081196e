"""The effects of two crossed factors, in words and as a table."""

import numpy as np

from burnaby.data.crossing import Crossing
from burnaby.errors import listing
from burnaby.inference.findings import Findings
from burnaby.inference.testing import Tests
from burnaby.report import formats
from burnaby.report.table import Table


def _p(tests: Tests) -> str:
    assert tests.p_value is not None
    return formats.p_statement(tests.p_value, tests.floor)


def _main_effect(name: str, other: str, tests: Tests, df: int) -> str:
    if not df:
        return f"The effect of {name} cannot be told from that of {other}, which determines it."
    if tests.p_value is None:
        return f"The effect of {name} was not tested."
    if tests.differ:
        return f"They differ by {name} ({_p(tests)})."
    return f"There is no evidence of a difference by {name} ({_p(tests)})."


def _interaction(crossing: Crossing, tests: Tests, df: int) -> str:
    claim = "the difference by {} depends on {}".format(*crossing.names)
    if not df:
        return f"Too many combinations have no specimens to tell whether {claim}."
    if tests.p_value is None:
        return f"Whether {claim} was not tested."
    if tests.differ:
        return (
            f"{claim[0].upper()}{claim[1:]} ({_p(tests)}), so each factor's effect is an average "
            "over the other."
        )
    return f"There is no evidence that {claim} ({_p(tests)})."


def sentences(found: Findings) -> list[str]:
    if not (crossing := found.provenance.crossing) or found.tests.p_value is None:
        return []
    dfs = [effect.df for effect in crossing.effects.values()]
    (a, b), (first, second, both) = crossing.names, found.tests.effects.values()
    texts = [_main_effect(a, b, first, dfs[0]), _main_effect(b, a, second, dfs[1])]
    if first.differ and second.differ:
        texts = [f"They differ by {a} ({_p(first)}) and by {b} ({_p(second)})."]
    texts.append(_interaction(crossing, both, dfs[2]))
    if empty := listing(crossing.empty_cells):
        texts.append(f"There are no specimens of {empty}.")
    return texts


def table(found: Findings) -> Table | None:
    if found.effects is None or found.effects["p"].isna().all():
        return None
    title = "Each factor, allowing for the other, and their interaction. eta2 is the effect's size"
    floors = {"p": np.array([each.floor for each in found.tests.effects.values()])}
    special = {"dimensions": formats.degrees_of_freedom, "eta2": formats.decimals}
    return Table(title, found.effects, formats.number, special, floors)


def methods(found: Findings) -> list[str]:
    if not (crossing := found.provenance.crossing) or table(found) is None:
        return []
    a, b = crossing.names
    return [
        f"The groups were the cells of {a} by {b}. Each factor and their interaction had a type II "
        "test of the same kind, against the variation within cells."
    ]
