"""Benchmarks. Each prints its figures beside its peer or its budget."""
