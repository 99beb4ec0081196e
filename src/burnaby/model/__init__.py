"""Labels and options, the one fitting path, and the fitted model."""
