"""The GEMM model: its equations, the devices that it runs on, and its calibration."""
