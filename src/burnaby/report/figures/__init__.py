"""Figures. Each draws on the axes that it is given, and on nothing else."""
