"""The exceptions that the product raises."""

type KeyPath = tuple[str | int, ...]


class DeriveError(Exception):
    """A failure with a message for the user. The command exits with status 1."""


class InputError(DeriveError):
    """Invalid input. The message names its location and the correction; the command exits with status 2.

    `key_path` locates the invalid key in a problem file, with list indices from 0: `("layer", 0, "weights")`.
    It is empty when no single key is the cause.
    """

    def __init__(self, message: str, key_path: KeyPath = ()) -> None:
        super().__init__(message)
        self.key_path = key_path


class MissingLibraryError(DeriveError):
    """A system library that a PDF engine needs is not installed."""
