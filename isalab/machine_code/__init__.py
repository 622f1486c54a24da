"""Encodings, instruction tables and the decoder."""
