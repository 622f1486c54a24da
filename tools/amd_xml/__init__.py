"""Writes files in the shape of AMD's ISA XML, for tests and benchmarks."""
