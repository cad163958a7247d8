"""An HTTP session that follows no redirect itself, logs no URL, and connects only to checked addresses."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import NameResolutionError, NewConnectionError
from urllib3.util.connection import create_connection

from taxo_platform.sources.access import Access, check_address

# These write whole URLs, query included.
_URL_LOGGERS = ("urllib3.connection", "urllib3.connectionpool", "urllib3.response", "urllib3.util.retry")
_downloading = ContextVar("downloading", default=False)


@contextmanager
def open_session(access: Access | None) -> Iterator[requests.Session]:
    for name in _URL_LOGGERS:
        logging.getLogger(name).addFilter(_outside_downloads)
    token = _downloading.set(True)
    try:
        with _Session() as session:
            if access is not None:
                # A proxy would choose the address itself, and .netrc holds the operator's own passwords.
                session.verify = session.merge_environment_settings("", {}, None, None, None)["verify"]
                session.trust_env = False
                for scheme in ("http://", "https://"):
                    session.mount(scheme, _guarded_adapter(access))
            yield session
    finally:
        _downloading.reset(token)


def _outside_downloads(_: logging.LogRecord) -> bool:
    return not _downloading.get()


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads a redirect's body into memory, however large it is."""
        return


def _guarded_adapter(access: Access) -> HTTPAdapter:
    def connect(connection: Any) -> socket.socket:
        return _checked_socket(connection, access)

    adapter = HTTPAdapter()
    pools = {}
    for scheme, pool in adapter.poolmanager.pool_classes_by_scheme.items():
        guarded = type("GuardedConnection", (pool.ConnectionCls,), {"_new_conn": connect})
        pools[scheme] = type("GuardedPool", (pool,), {"ConnectionCls": guarded})
    adapter.poolmanager.pool_classes_by_scheme = pools
    return adapter


def _checked_socket(connection: Any, access: Access) -> socket.socket:
    """Resolve once and connect by address, so that a name cannot change between check and use."""
    try:
        found = socket.getaddrinfo(connection.host, connection.port, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise NameResolutionError(connection.host, connection, error) from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in addresses:
        check_address(connection.host, address, access)
    failure = None
    for address in addresses:
        try:
            return create_connection((address, connection.port), connection.timeout)
        except OSError as error:
            failure = error
    raise NewConnectionError(connection, "No address of the host answered") from failure
