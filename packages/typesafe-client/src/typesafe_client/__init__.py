"""Ask a judgment model yes/no, choice and score questions about one state."""

__version__ = "0.2.0"

TYPE_CHECKING = False  # `typing` alone would be a tenth of a hook's start-up.

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:

    def __getattr__(name):
        # Hooks and cron ticks import `typesafe_client.kit` and must not pay for the rest.
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _errors

        if hasattr(_errors, name):
            return getattr(_errors, name)
        from . import _public

        return getattr(_public, name)

    def __dir__():
        return __getattr__("__all__")
