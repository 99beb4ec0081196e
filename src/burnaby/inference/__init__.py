"""Tests, cross-validation and diagnostics."""
