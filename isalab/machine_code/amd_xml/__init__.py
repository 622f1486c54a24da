"""Makes an instruction set of the records in AMD's XML."""
