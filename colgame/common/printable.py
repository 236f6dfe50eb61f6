"""Text from users' files, made safe for a terminal."""


def printable(text: str) -> str:
    """With control characters, other than newlines, spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
