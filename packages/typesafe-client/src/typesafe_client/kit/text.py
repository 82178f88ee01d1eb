"""Show text that came from elsewhere without letting it drive the terminal."""


def one_line(text: str) -> str:
    """`text` on one line, less escape codes and other unprintable characters."""
    return "".join(c for c in " ".join(text.split()) if c.isprintable())
