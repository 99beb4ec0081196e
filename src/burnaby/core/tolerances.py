"""Allowances for floating-point error."""

TINY = 1e-300  # stands in for a zero divisor: near the least float, so it changes nothing else
ROUNDING = 1e-12  # relative error after long sums and products: some thousands of epsilons
NEGLIGIBLE = 1e-10  # the same after a decomposition, which loses a few more digits
SLACK = 1e-9  # relative margin by which a comparison forgives either
CANCELLED = 1e-13  # what a difference of two equal sums of squares leaves, relative to them
NO_ROOT = 1e-14  # of the largest root: an eigensolver's error is some tens of epsilons
