"""How fast a device can multiply matrices."""
