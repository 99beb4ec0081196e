"""Rules judged on rows that they were not fitted to."""
