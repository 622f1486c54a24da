"""Builds `data/crosswalk.csv` from what LLVM 22 makes of each matrix builtin and intrinsic."""
