"""Development commands. They are not shipped."""
