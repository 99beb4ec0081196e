"""Tests and descriptions of a fit."""
