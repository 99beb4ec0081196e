"""Results as tables, text, pages and figures. Nothing here computes a statistic."""
