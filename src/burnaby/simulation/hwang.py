"""Hwang's Monte Carlo study of the test's size, run again."""

import pandas as pd

from burnaby.progress import progress
from burnaby.simulation.size import simulate_size
from burnaby.spec.checks import Given, Seed, generator

DESIGNS = [(alpha, error_df) for alpha in (0.05, 0.1) for error_df in (50, 100, 200)]

# The levels printed in the paper, in thousandths, in the order of DESIGNS: Table 1, then Table 2.
PRINTED = {
    (0.2,): ((22, 30, 52, 56, 92, 92), (73, 42, 53, 126, 109, 93)),
    (0.8,): ((40, 50, 58, 86, 108, 108), (42, 50, 58, 89, 108, 108)),
    (6,): ((50, 50, 66, 80, 108, 108), (50, 50, 66, 80, 108, 118)),
    (0.4, 0.2): ((24, 52, 56, 42, 98, 100), (86, 67, 56, 105, 112, 100)),
    (0.8, 0.4): ((40, 64, 58, 76, 112, 102), (55, 64, 58, 90, 112, 102)),
    (6, 2): ((44, 68, 52, 88, 104, 104), (44, 68, 60, 88, 104, 104)),
    (0.4, 0.2, 0.1): ((14, 26, 58, 40, 62, 110), (159, 51, 64, 185, 96, 114)),
    (2, 1, 0.8): ((52, 50, 64, 82, 100, 112), (52, 50, 64, 82, 100, 112)),
    (6, 4, 2): ((56, 56, 64, 94, 102, 111), (56, 56, 64, 94, 102, 111)),
}


def hwang_tables(
    *, method: str = "hwang", n_replicates: int = 100_000, rng: Seed = 0
) -> pd.DataFrame:
    """Tables 1 and 2 of the paper, for 4 variables and 6 groups, beside its printed values.

    The printed values rest on 500 replicates, and are of the method "hwang".
    """
    rows, rng = list[dict[str, Given]](), generator(rng)
    with progress("Simulating") as show:
        for theta, tables in PRINTED.items():
            for (alpha, error_df), *printed in zip(DESIGNS, *tables, strict=True):
                design: dict[str, Given] = {"alpha": alpha, "error_df": error_df}
                found = simulate_size(
                    theta,
                    n_variables=4,
                    n_groups=6,
                    method=method,
                    n_replicates=n_replicates,
                    rng=rng,
                    **design,
                )
                row = {"theta": " ".join(map(str, theta)), **design}
                for level, value in zip(("unconditional", "conditional"), printed, strict=True):
                    row[f"printed_{level}"] = value / 1000
                    row |= {name: getattr(found, name) for name in (level, f"{level}_se")}
                rows.append(row | {"reached": found.reached})
                show(len(rows) / len(PRINTED) / len(DESIGNS))
    return pd.DataFrame(rows).set_index(["theta", "alpha", "error_df"])
