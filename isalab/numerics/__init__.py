"""Number formats: bits to values and back."""
