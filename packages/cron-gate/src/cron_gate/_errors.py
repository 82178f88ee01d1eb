"""Every error that this package raises. `check` and `run` raise none of them: they wake.

GateError               a name, definition or request that can't be used
├── NoGateError
├── StateError          the stored state is damaged, or from a later release
└── SourceError         a source can't be read
    └── IndexingError   a tree's first pass needs another tick
"""


class GateError(Exception):
    """The base of them all. Its message is fit to show a user."""


class NoGateError(GateError):
    """No gate has this name."""


class StateError(GateError):
    """The stored state can't be used."""


class SourceError(GateError):
    """A source can't be read."""


class IndexingError(SourceError):
    """A tree's first pass ran out of time, and has kept its progress."""
