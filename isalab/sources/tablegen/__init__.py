"""Reads MLIR enums from TableGen."""
