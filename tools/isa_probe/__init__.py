"""Derives the instruction tables in `data/isa/` by probing LLVM 22."""
