"""Real tables' logged measurements, less their groups' means, to simulate from.

The crabs and penguins are in the project. The variables HOWELLS and GOLDMAN give the paths of
Howells' craniometric table and the Goldman osteometric table, which are not.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import burnaby as bb

PENGUINS = Path(__file__).parents[1] / "tests/data/penguins.csv"
SKULL = ["GOL", "BNL", "BBH", "XCB", "ZYB", "BPL", "NPH", "NLB", "MAB", "OBH", "WNB", "SIS"]
LIMBS = ["LHML", "LHEB", "LHHD", "LHMLD", "LRML", "LFML", "LFEB", "LFHD", "LFAPD", "LTML"]


def is_available(name):
    return name in ("crabs", "penguins") or name.split()[0].upper() in os.environ


def _measurements_and_groups(name):
    if name == "crabs":
        table = bb.datasets.crabs()
        return table.loc[:, "FL":"BD"], [table["group"]]
    if name == "penguins":  # the sexes are left mixed, as they often are in the field
        table = pd.read_csv(PENGUINS).dropna()
        return table.loc[:, "bill_length_mm":"body_mass_g"], [table["species"]]
    if name == "Goldman":
        table = pd.read_csv(os.environ["GOLDMAN"], encoding="latin-1").dropna(subset=LIMBS)
        table = table[table["Sex"].isin(["0", "1"])]
        return table[LIMBS], [table["Sex"]]
    table = pd.read_csv(os.environ["HOWELLS"]).query("Sex == 'M'")
    if name == "Howells":
        return table[SKULL], [table["Population"]]
    assert name == "Howells 46"
    skulls = table.loc[:, "GOL":"OCF"]
    return skulls[(skulls > 0).all(axis=1)], [table["Population"]]


@cache
def residuals(name):
    """Of "crabs", "penguins", "Goldman", "Howells" (12 measurements) or "Howells 46"."""
    measurements, groups = _measurements_and_groups(name)
    logs = np.log(measurements)
    return (logs - logs.groupby(groups).transform("mean")).to_numpy()


def resampled(name, rng, n):
    """Rows with the table's covariance and tails, and a true mean of zero.

    Each is a real row with a little normal noise, so that no two are copies.
    """
    pool = residuals(name)
    noise = rng.normal(size=(n, pool.shape[1])) @ np.linalg.cholesky(covariance(name)).T
    return np.sqrt(0.9) * pool[rng.integers(len(pool), size=n)] + np.sqrt(0.1) * noise


@cache
def covariance(name):
    return np.cov(residuals(name).T, ddof=0)
