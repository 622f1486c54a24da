"""What gets copied along with a tool's output: the command that made it, and Markdown's fences."""

import re

from isalab.sources.hex.words import pattern

_SURROUNDINGS = pattern(
    r"^~*+(?:(?:(?:\S+@\S+)?\$|\((?:roc)?gdb\)|\(lldb\)|>>>)(?:~++(?![0-9a-f]+\b)[a-z./].*)?"
    r"|```(?![0-9a-f]{2,}$)\w*)~*+$"
)
# The first tool that matches says in which order it prints a group of bytes.
_ORDERS = {
    r"xxd\b[^|]*\s-p(?:s|lain|ostscript)?\b|od\b[^|]*\s--endian[= ]b": "bytes",
    r"(?:od|hexdump)\b": "dwords",
}
_LONGEST_COMMAND = 1000


def split_surroundings(text: str) -> tuple[str, str | None]:
    """The output alone, with its lines where they were, and the order that its commands state."""
    orders = {_order_of(found[0][:_LONGEST_COMMAND]) for found in _SURROUNDINGS.finditer(text)} - {None}
    return _SURROUNDINGS.sub("", text), orders.pop() if len(orders) == 1 else None


def _order_of(command: str) -> str | None:
    matching = (order for tool, order in _ORDERS.items() if re.search(rf"[$|;&]\s*(?:{tool})", command))
    return next(matching, None)
