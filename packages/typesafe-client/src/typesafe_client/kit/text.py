"""Show text that came from elsewhere without letting it drive the terminal."""

__all__ = ["one_line"]


def one_line(text: str) -> str:
    """`text` on one line, less escape codes and other unprintable characters."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(filter(str.isprintable, line))
