"""Full-text search in a table."""

import pandas as pd

from isalab.errors import IsalabError


def search(frame: pd.DataFrame, words: str) -> pd.DataFrame:
    """The rows that contain every word somewhere, the index included, in any letter case."""
    if not isinstance(frame, pd.DataFrame):
        raise IsalabError(f"search takes a DataFrame and then the words, not a {type(frame).__name__} first.")
    wanted = str(words).casefold().split()
    named_index = [frame.index.tolist()] if frame.index.name else []
    rows = zip(*named_index, *(column.tolist() for _, column in frame.items()), strict=True)
    texts = (" ".join([str(cell) for cell in row if cell is not pd.NA]).casefold() for row in rows)
    return frame.iloc[
        [position for position, text in enumerate(texts) if all(word in text for word in wanted)]
    ].copy()
