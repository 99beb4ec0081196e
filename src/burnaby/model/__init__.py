"""The one fitting path, the fitted model, and the identification of specimens."""
