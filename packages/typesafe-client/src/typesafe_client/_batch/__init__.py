"""Judging many states: the workers, their shared pace, and the runner for files."""
