"""The methods paragraph, word for word."""

import numpy as np
import pytest
from samples import frame, groups

import burnaby as bb
from burnaby.report.methods import paragraph, references


def test_the_crabs():
    options = {"columns": "FL:BD", "log": True, "ignore": bb.Growth()}
    text = paragraph(bb.analyze(bb.datasets.crabs(), group="group", **options))
    assert text == (
        "We analysed the natural logarithms of 5 measurements on 200 specimens in 4 groups with "
        f"burnaby {bb.__version__}. The analysis was made invariant to growth (the first "
        "maximum-likelihood factor axis within groups) by restricting it to the complement of 1 "
        "direction (Burnaby 1966; Rao 1966). The number of dimensions was tested sequentially at "
        "the 5% level, referring Wilks' lambda to a wild bootstrap (Wu 1986). Each p-value is the "
        "largest under these definitions of growth: the factor axis, the principal axis of the "
        "correlations, the principal axis of the covariances and the regression on mean size (and "
        "its square, unless shown to be needless). The tests allowed for the sampling error of the "
        "estimated directions. Each measurement was compared at a common size by F tests that "
        "allow unequal variances, with Holm's adjustment. "
        "Specimens were assigned by the linear rule with equal priors. "
        "Accuracy was cross-validated (leave-one-out), with every step repeated in each fold. It "
        "is the mean of the groups' accuracies weighted by the priors, with 95% score intervals "
        "(Wilson 1927) on an effective sample size that allows for correlated errors."
    )
    assert [entry.split(",")[0] for entry in references(text)] == ["Burnaby", "Rao", "Wilson", "Wu"]


@pytest.mark.parametrize(
    ("p", "options", "words"),
    [
        (5, {"ignore": bb.Size({"x0": 3})}, "given powers of length other than 1: x0 3."),
        (
            5,
            {"ignore": bb.Growth(2, "principal")},
            "2 principal axes of the pooled within-group cov",
        ),
        (5, {"ignore": bb.Covariate("age")}, "held constant, as in analysis of covariance"),
        (5, {"unit": "site"}, "Tests used 30 means, one per site and group, with site as a block."),
        (5, {"select_most": 2}, "kept 2 measurements for the rule; the tests used them all."),
        (5, {"test": "bartlett"}, "the chi-square approximation of Bartlett (Bartlett 1947)."),
        (5, {"shrinkage": 0.3, "rule": "quadratic"}, "of equal variance (weight 0.3)."),
        (40, {}, "For no difference at all, the smaller of the two p-values was doubled."),
        (90, {}, "with up to 1,999 permutations of residuals (Freedman & Lane 1983)."),
    ],
)
def test_each_choice_is_stated(p, options, words):
    X, y = groups(rng := np.random.default_rng(0), p=p)
    table = frame(X, y, age=rng.normal(size=75), site=np.arange(75) % 10)
    result = bb.analyze(table, group="group", columns=f"x0:x{p - 1}", log=False, **options)
    assert words in paragraph(result)


def test_the_large_sample_bootstrap_is_named():
    table = frame(*groups(np.random.default_rng(0), (8_000, 13_000), 2))
    assert "bootstrap (Wu 1986) in its large-sample form." in paragraph(
        bb.analyze(table, group="group")
    )
