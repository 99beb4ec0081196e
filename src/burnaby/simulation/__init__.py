"""The size and the power of the tests, by simulation."""
