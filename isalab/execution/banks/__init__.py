"""LDS banks: how an access meets them, its conflicts, and the layouts that avoid those."""
