"""Time a large linear fit beside scikit-learn's solvers."""

from timeit import repeat

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from burnaby.model.arrays import rows_of
from burnaby.model.fitting import train
from burnaby.model.settings import settings_of
from burnaby.model.summary import summarise

rng = np.random.default_rng(0)
y = rng.integers(10, size=1_000_000)
X = rng.normal(size=(len(y), 100)) + rng.normal(size=(10, 100))[y]
settings = settings_of(None, None)
ours = min(repeat(lambda: train(summarise(rows_of(X, y, settings)), settings), number=1, repeat=3))
print(f"burnaby {ours:.3f} s; X.T @ X {min(repeat(lambda: X.T @ X, number=1, repeat=3)):.3f} s")
for solver in "lsqr", "eigen", "svd":
    peer = LinearDiscriminantAnalysis(solver=solver)
    theirs = min(repeat(lambda peer=peer: peer.fit(X, y), number=1, repeat=2))
    print(f"scikit-learn {solver} {theirs:.3f} s: {theirs / ours:.1f} times as long")
