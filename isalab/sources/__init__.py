"""Readers: one upstream file format each. A file is parsed, never run."""
