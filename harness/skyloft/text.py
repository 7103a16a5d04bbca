"""Showing users' text in a terminal or a log."""


def printable(text: str) -> str:
    """The text with its control characters spelled out, so it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
