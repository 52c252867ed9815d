"""The one error that reaches users as a message instead of a traceback."""


class OpconvError(Exception):
    """A command or call cannot run; the message says why and what to do."""
