"""Every choice of the user's, checked once."""
