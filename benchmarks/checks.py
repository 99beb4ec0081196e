"""One row of the calibration: a rate measured by simulation, beside what is promised."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Check:
    name: str
    nominal: float | None  # None for a power, which promises nothing
    trial: Callable  # simulates one study from a generator; NaN if its result was withheld
    samples: int = 1_000
    table: str = "crabs"  # the real table that it needs, if any

    def rate(self, samples=None):
        """The mean outcome of the studies that gave a result."""
        rng = np.random.default_rng(0)
        return float(np.nanmean([self.trial(rng) for _ in range(samples or self.samples)]))
