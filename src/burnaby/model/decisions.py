"""Decisions when some mistakes cost more than others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats
from burnaby.errors import InputError
from burnaby.model.spec import by_label


def cost_matrix(costs: Any, labels: Sequence[Any]) -> Floats:
    """Costs with the true group in rows and the decision in columns, in the order of `labels`.

    A frame, or a mapping of mappings, is matched by label.
    """
    if isinstance(costs, pd.DataFrame):
        costs = costs.to_dict("index")
    if hasattr(costs, "items"):
        costs = [by_label(row, labels, "costs") for row in by_label(costs, labels, "costs")]
    matrix, g = np.asarray(costs, dtype=float), len(labels)
    if matrix.shape != (g, g) or not np.isfinite(matrix).all():
        raise InputError(f"The costs must be {g} × {g} finite numbers, with true groups in rows.")
    return matrix
