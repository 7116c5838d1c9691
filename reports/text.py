"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot steer a terminal or break XML."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
