"""The error that stands for "no verdict"."""


class InputError(ValueError):
    """The input or the config cannot be judged. The message names the cause and never quotes a cell."""
