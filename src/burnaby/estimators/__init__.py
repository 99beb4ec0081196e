"""scikit-learn estimators: thin adapters over the one fitting path."""
