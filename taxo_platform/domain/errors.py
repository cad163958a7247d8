"""Failures that a user can act on. Each message names the cause and the remedy."""


class TaxoError(Exception):
    """The fronts show these as one message, without a traceback, and do not retry them."""


class InputError(TaxoError):
    """A file, an address or an option cannot be used."""


class NotFoundError(TaxoError):
    """A taxonomy, release, concept or model that was named does not exist."""


class UnavailableError(TaxoError):
    """A database, a model or a server cannot be reached or started."""


class CheckError(TaxoError):
    """Staged results failed a check, so they were not published."""
