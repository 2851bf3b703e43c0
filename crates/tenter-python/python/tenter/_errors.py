"""Why there is no verdict. A hook that fails is a status in the outcome, never an exception."""


class TenterError(Exception):
    """The engine has no verdict. A host must not treat this as permission."""


class EventError(TenterError, ValueError):
    """The event is not one that Claude Code could send."""


class LimitError(TenterError):
    """Input is too large or too deep."""


class OptionsError(TenterError, ValueError):
    """An argument names something that does not exist or cannot be used."""


class ConfigError(TenterError):
    """A file cannot be read or written, or is one with which Claude Code refuses to start."""


class ClosedError(TenterError):
    """The session is closed, or belongs to the process that this one was forked from."""
