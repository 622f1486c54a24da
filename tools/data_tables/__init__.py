"""Derives the tables in `data/` from upstream files. One module for each group of tables."""
