"""Commands that decide on proposals, and export the result."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
