"""Simulated studies in which the true number of dimensions is known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import real_tables
from scipy import linalg
from sklearn.decomposition import FactorAnalysis

import burnaby as bb


@dataclass(frozen=True)
class Design:
    name: str
    sizes: tuple
    p: int
    roots: tuple = ()  # the population eigenvalues beyond the nuisance
    ignore: str = ""  # any of: size growth growth2 covariate factor
    gap: float = 0  # between the extreme groups along the nuisance, in within-group SDs
    effect: float = 6  # the nuisance's SD, where the noise has an SD of 1 in each variable
    levels: int = 2
    spreads: tuple = ()  # each group's SD of the noise
    errors: str = "normal"  # or t4, t3, lognormal
    noises: float = 1  # the ratio of the noisiest variable's SD to the quietest's
    correlation: float = 0  # of the noise in neighbouring variables
    curve: float = 0  # the SD that the square of the growth score adds, along another axis
    table = "crabs"  # it needs no table from outside

    def noise(self, rng, shape):
        if self.errors == "lognormal":
            return (np.exp(rng.normal(size=shape)) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
        if self.errors == "normal":
            return rng.normal(size=shape)
        df = int(self.errors[1:])  # multivariate: a specimen is far out in every variable at once
        return rng.normal(size=shape) * np.sqrt((df - 2) / rng.chisquare(df, (shape[0], 1)))

    def sample(self, rng):
        """X, y, and the options that ignore the nuisance."""
        g, p, kinds = len(self.sizes), self.p, self.ignore.split()
        y = np.repeat(np.arange(g), self.sizes)
        n, members = len(y), np.eye(g)[y]
        axes = iter(linalg.qr(np.column_stack([np.ones(p), rng.normal(size=(p, p))]))[0].T)
        X = self.noise(rng, (n, p)) * np.array(self.spreads or [1] * g)[y, None]
        if self.correlation:
            X = X @ linalg.cholesky(linalg.toeplitz(self.correlation ** np.arange(p)))
        X *= self.noises ** np.linspace(-0.5, 0.5, p)
        contrasts = linalg.qr(
            np.column_stack([np.ones(n), members @ rng.normal(size=(g, g))]), mode="economic"
        )[0]
        ignore, covariates = [], {}
        for kind in kinds:
            shift = self.gap * rng.permutation(np.linspace(0, 1, g))[y]
            if kind == "factor":
                level = covariates[kind] = rng.permutation(np.arange(n) % self.levels)
                for axis in range(min(self.levels - 1, 2)):
                    effects = rng.normal(size=self.levels)
                    score = (effects - effects.mean())[level] / effects.std() + shift * (not axis)
                    X += self.effect * np.outer(score, next(axes))
                ignore.append(bb.Factor(kind))
                continue
            score = rng.normal(size=n) + shift
            X += self.effect * np.outer(score, next(axes))
            if self.curve:
                X += self.curve * np.outer((score - score.mean()) ** 2, next(axes)) / np.sqrt(2)
            if kind == "growth2":
                X += 0.6 * self.effect * np.outer(rng.normal(size=n) + shift[::-1], next(axes))
            if kind == "covariate":
                covariates[kind] = score
            terms = {"size": bb.Size(), "growth": bb.Growth(), "growth2": bb.Growth(2)}
            ignore.append(terms.get(kind, bb.Covariate(kind)))
        for j, root in enumerate(self.roots):
            X += np.sqrt(root * n) * np.outer(contrasts[:, j + 1], next(axes))
        return X, y, {"ignore": ignore, "covariates": covariates or None, "log": False}


@cache
def one_factor(table):
    """The loadings and the unique SDs of a real table."""
    residuals = real_tables.residuals(table)
    sds = residuals.std(axis=0)
    model = FactorAnalysis(1, tol=1e-6, max_iter=10_000, svd_method="lapack").fit(residuals / sds)
    return np.abs(model.components_[0]) * sds, np.sqrt(model.noise_variance_) * sds


@dataclass(frozen=True)
class RealGrowth:
    """Two groups that differ only in size, in one of three senses, modelled on a real table."""

    table: str
    truth: str
    n: int = 50
    roots = ()

    @property
    def name(self):
        return f"{self.table[0].upper()}{self.table[1:]}: {self.truth}"

    def sample(self, rng):
        (loadings, noises), y = one_factor(self.table), np.repeat([0, 1], self.n)
        X = real_tables.resampled(self.table, rng, len(y))
        if self.truth == "its factor model":
            X = np.outer(rng.normal(size=len(y)), loadings) + noises * rng.normal(size=X.shape)
        if self.truth == "its rows, split by size":
            size = X.mean(axis=1)
            X = X[np.argsort(size + 0.5 * size.std() * rng.normal(size=len(y)))]
        else:
            X += 2 * np.outer(y, loadings)
        return X, y, {"ignore": [bb.Growth()], "covariates": None, "log": False}


UNEVEN, WIDER = (15, 30, 60), (2, 1.4, 1)

DESIGNS = [
    Design("No difference", (30,) * 3, 5),
    Design("One weak root", (10,) * 6, 4, (0.2,)),
    Design("Three weak roots", (10,) * 6, 4, (0.4, 0.2, 0.1)),
    Design("Two strong roots", (20,) * 5, 6, (6, 2)),
    Design("Twenty groups", (12,) * 20, 6, (1, 0.3)),
    Design("Many variables", (11,) * 5, 30, (10, 2)),
    Design("Almost too many variables", (9,) * 6, 40),
    Design("Noise, 45 × 38", (15,) * 3, 38),
    Design("Known size", (40,) * 3, 5, (0.5,), "size", 3),
    Design("Growth, 2 SD apart", (50, 50), 5, (), "growth", 2),
    Design("Growth, 4 SD apart", (50, 50), 5, (), "growth", 4),
    Design("Growth, large sample", (500, 500), 5, (), "growth", 2),
    Design("Growth, many variables", (15,) * 3, 20, (), "growth", 3, effect=10),
    Design("Growth and a real root", (30,) * 4, 6, (0.8,), "growth", 3),
    Design("Weak growth", (60,) * 3, 5, (), "growth", 3, effect=1.5),
    Design("Two growth axes", (40,) * 3, 7, (), "growth2", 3),
    Design("Two growth axes and a root", (25, 40, 40, 60), 8, (0.6,), "growth2", 3),
    Design("Covariate, 4 SD apart", (50, 50), 5, (), "covariate", 4),
    Design("Covariate and a real root", (25,) * 4, 6, (0.8,), "covariate", 2, effect=2),
    Design("Weak covariate", (30,) * 3, 5, (), "covariate", 2, effect=0.3),
    Design("Weak covariate, uneven groups", UNEVEN, 5, (), "covariate", 3, effect=0.4),
    Design("Covariate with no effect", (30,) * 3, 5, (0.5,), "covariate", 2, effect=0),
    Design("Factor of 2 levels", (40,) * 3, 5, (0.5,), "factor", 2, effect=1),
    Design("Factor of 12 levels", (40,) * 3, 8, (), "factor", 2, effect=1.5, levels=12),
    Design("Factor of 20 levels, uneven", UNEVEN, 6, (), "factor", 2, effect=2, levels=20),
    Design("Covariate and growth", (40,) * 3, 7, (), "covariate growth", 3),
    Design("Size, factor and growth", (30, 40, 50, 60), 9, (0.5,), "size factor growth", 2),
    Design("Uneven groups", UNEVEN, 5),
    Design("Small group spread wider", UNEVEN, 5, spreads=WIDER),
    Design("Large group spread wider", UNEVEN, 5, spreads=WIDER[::-1]),
    Design("Unequal spreads and a root", (*UNEVEN, 60), 6, (1,), spreads=(*WIDER, 1)),
    Design("Even groups, unequal spreads", (20,) * 3, 5, spreads=(2, 1, 1)),
    Design("Nearly even, unequal spreads", (20, 22, 25), 5, spreads=(1.4, 1, 1)),
    Design("Unequal spreads, many variables", UNEVEN, 25, spreads=WIDER),
    Design("Unequal spreads and growth", UNEVEN, 5, (), "growth", 3, spreads=WIDER),
    Design("Unequal spreads and a covariate", UNEVEN, 5, (), "covariate", 3, spreads=WIDER),
    Design("Groups of 1, 2 and 3", (1, 2, 3, 30, 30), 4),
    Design("A group of 4, spread wider", (4, 20, 40), 4, spreads=(2, 1, 1)),
    Design("Two small groups", (5, 9), 3),
    Design("Heavy tails", (30,) * 3, 5, (0.5,), errors="t4"),
    Design("Heavy tails, unequal spreads", UNEVEN, 5, spreads=WIDER, errors="t3"),
    Design("Heavy tails and growth", (40,) * 3, 5, (), "growth", 3, errors="t4"),
    Design("Skewed", (30,) * 3, 5, errors="lognormal"),
    Design("Skewed, unequal spreads", UNEVEN, 5, spreads=WIDER, errors="lognormal"),
]

TRUTHS = "its factor model", "its rows, moved along the factor", "its rows, split by size"
PAIR, THREE = (50, 50), (50, 50, 50)

# Groups that differ in size, where the variables do not all have the same noise.
GROWTH = [
    Design("Unequal noise", PAIR, 6, (), "growth", 2, noises=5),
    Design("Unequal noise, 4 SD apart", PAIR, 6, (), "growth", 4, noises=5),
    Design("Unequal noise, three variables", PAIR, 3, (), "growth", 2, noises=4),
    Design("Unequal noise, twenty variables", PAIR, 20, (), "growth", 2, noises=10),
    Design("Unequal noise and a real root", THREE, 6, (0.8,), "growth", 2, noises=5),
    Design("Unequal noise and spreads", THREE, 6, (), "growth", 2, spreads=WIDER, noises=5),
    Design("Correlated residuals", PAIR, 6, (), "growth", 2, correlation=0.6),
    Design("Correlated, unequal noise", PAIR, 8, (), "growth", 2, noises=4, correlation=0.4),
    Design("Curved growth", THREE, 6, (), "growth", 3, curve=0.7),
    Design("Curved growth, unequal noise", THREE, 6, (), "growth", 3, noises=3, curve=0.7),
    *(
        RealGrowth(table, truth)
        for table in ("crabs", "penguins", "Howells", "Goldman")
        for truth in TRUTHS
    ),
    RealGrowth("Howells 46", TRUTHS[0]),
]

# A real difference in shape, where Burnaby's axis is the true one.
POWER = [
    Design("Same size", PAIR, 6, (0.15,), "growth", 0),
    Design("2 SD apart", PAIR, 6, (0.3,), "growth", 2),
    Design("2 SD apart, weak growth", PAIR, 6, (0.3,), "growth", 2, effect=3),
    Design("3 SD apart, three groups", THREE, 10, (0.2,), "growth", 3),
]

# Variables outnumber rows, so only the permutation test exists.
WIDE = [
    Design("Wide", (12,) * 3, 100),
    Design("Wide, known size", (12,) * 3, 100, (), "size", 3),
    Design("Wide, growth", (15,) * 3, 100, (), "growth", 3, effect=20),
    Design("Wide, weaker growth", (15,) * 3, 100, (), "growth", 3, effect=5),
    Design("Wide, growth, unequal noise", (15,) * 3, 100, (), "growth", 3, effect=20, noises=8),
    Design("Wide, covariate", (10, 15, 20), 100, (), "covariate", 3),
    Design("Wide, weak covariate", (15,) * 3, 100, (), "covariate", 3, effect=1.5),
    Design("Wide, very weak covariate", (15,) * 3, 100, (), "covariate", 3, effect=0.6),
    Design("Wide, factor of 4 levels", (16,) * 3, 100, (), "factor", 2, levels=4),
    Design("Wide, covariate and growth", (15,) * 3, 100, (), "covariate growth", 3, effect=10),
]
