"""Reads AMD's machine-readable ISA specification into records that say what the file says."""
