"""Errors that a user can act on: each names the cause and the next step."""


class SpecTTError(Exception):
    """A problem with the user's input. Front ends show its message and no traceback."""


class ReadError(SpecTTError, ValueError):
    """A file or a set of arrays is not a spectrum that can be read."""


class ModelError(SpecTTError):
    """A model bundle is missing, damaged or too new."""


class ProjectError(SpecTTError):
    """A project file is damaged, too new or in use."""
