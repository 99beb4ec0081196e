"""Arrays in, frozen records out: no labels, files or printing."""
