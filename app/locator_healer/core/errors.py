"""The error type for problems that the user can fix."""


class InputError(Exception):
    """Bad input, settings or environment. The message names the cause and says what to do."""
