"""Writes a view's "In Python" line."""


class Code(str):
    """An argument for `call` that is Python already."""

    def __repr__(self) -> str:
        return str(self)


def call(function: str, *arguments: object, **keywords: object) -> str:
    """Python for a call of isalab's. Keywords that are None are left out."""
    given = [
        *map(repr, arguments),
        *(f"{key}={value!r}" for key, value in keywords.items() if value is not None),
    ]
    return f"isalab.{function}({', '.join(given)})"
