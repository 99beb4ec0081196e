"""Example data. README.md in this folder gives the source and its terms."""

from pathlib import Path

import pandas as pd

CRABS = Path(__file__).with_name("crabs.csv")


def crabs() -> pd.DataFrame:
    """Five measurements, FL to BD in mm, of 200 rock crabs (Campbell & Mahon 1974).

    `group` joins the colour form `sp` (blue or orange) and `sex`, with 50 crabs in each.
    """
    return pd.read_csv(CRABS)
