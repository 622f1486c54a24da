"""Reads kernels from code objects, offload bundles, HIP binaries and assembly text."""
