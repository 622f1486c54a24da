"""The bundled tables, and the look-up of names in them."""
