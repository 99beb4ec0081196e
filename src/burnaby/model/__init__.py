"""The options, the one fitting path, and the fitted model."""
