"""The exceptions that end a case with a verdict other than `pass`."""


class Skip(Exception):
    """The case cannot be run here; the message says why."""


class Contradiction(Exception):
    """The case cannot be right as it is written."""


class Broken(Exception):
    """An error whose message is complete, so that no exception name is put before it."""
