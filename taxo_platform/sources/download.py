"""Downloading one URL: redirects, retries, limits, and failures that give no secret away."""

import socket
import time
from email.message import Message
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3

from taxo_platform.domain.errors import InputError, TaxoError, UnavailableError
from taxo_platform.formats import limits
from taxo_platform.sources.access import Access
from taxo_platform.sources.session import open_session
from taxo_platform.sources.urls import redact

CONNECT_SECONDS = 10
SILENCE_SECONDS = 60
TOTAL_SECONDS = 3600
RETRY_WAITS = (1.0, 4.0)
MAX_REDIRECTS = 10

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_REDIRECT_STATUSES = {301, 302, 303, 307, 308}
_HEADERS = {
    "User-Agent": "taxo-platform",
    # Vocabulary addresses often give a web page unless RDF is asked for.
    "Accept": "text/turtle, application/rdf+xml, */*;q=0.8, text/html;q=0.1",
    # The digest and the declared length are then those of the file itself.
    "Accept-Encoding": "identity",
}


class Answer(NamedTuple):
    name: str
    etag: str
    last_modified: str


class _PassingError(Exception):
    """A failure that another try may not meet. Its one argument is the error to give if none is left."""


def download(url: str, target: Path, access: Access | None, etag: str, last_modified: str) -> Answer | None:
    """Write the URL's content to `target`, or return None if it has not changed."""
    shown = redact(url)
    conditions = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    headers = _HEADERS | {name: value for name, value in conditions.items() if value}
    failure: TaxoError
    for wait in (*RETRY_WAITS, None):
        try:
            with open_session(access) as session, _follow(session, url, headers) as response:
                if response.status_code == HTTPStatus.NOT_MODIFIED and (etag or last_modified):
                    return None
                _check_status(response.status_code, shown)
                _save(response, target, shown)
                stated = response.headers
                return Answer(_name(url, response), stated.get("ETag", ""), stated.get("Last-Modified", ""))
        except _PassingError as passing:
            failure = passing.args[0].with_traceback(None)
        except requests.exceptions.SSLError:
            failure = UnavailableError(
                f"No secure connection to {shown} could be made. "
                "If its certificate comes from a private authority, set REQUESTS_CA_BUNDLE."
            )
            break
        except (ValueError, urllib3.exceptions.LocationValueError):
            failure = InputError(
                f"{shown}, or an address that it redirects to, is not a valid URL. "
                "Check it, and percent-encode special characters in a password."
            )
            break
        except requests.RequestException as error:
            failure = UnavailableError(f"{shown} cannot be reached: {_cause(error)}. Check it, or try later.")
        except OSError as error:
            failure = InputError(f"{shown} cannot be saved: {error.strerror}. Free some space, or set TMPDIR.")
            break
        if wait is not None:
            time.sleep(wait)
    # Raised out here so that it is not chained to a library's error, which would quote the whole URL.
    raise failure


def _follow(session: requests.Session, url: str, headers: dict[str, str]) -> requests.Response:
    first = url
    credentials = requests.utils.get_auth_from_url(url)
    for _ in range(MAX_REDIRECTS + 1):
        if urlsplit(url).scheme not in ("http", "https"):
            way = "is not" if url == first else "redirects to an address that is not"
            raise InputError(f"{redact(first)} {way} an http or https URL. Download it and give the file.")
        trusted = any(credentials) and not session.should_strip_auth(first, url)
        response = session.get(
            url,
            headers=headers,
            auth=(credentials[0].encode(), credentials[1].encode()) if trusted else None,  # type: ignore[arg-type]
            stream=True,
            allow_redirects=False,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
        )
        if response.status_code not in _REDIRECT_STATUSES or "Location" not in response.headers:
            return response
        response.close()
        url = urljoin(url, requests.Session.get_redirect_target(session, response))
    raise InputError(f"{redact(first)} redirects more than {MAX_REDIRECTS} times. Give the file's final address.")


def _check_status(status: int, shown: str) -> None:
    if status == HTTPStatus.OK:
        return
    # The server's own words are not repeated, as they may quote the request.
    answer = f"{shown} answered {status} {next((known.phrase for known in HTTPStatus if known == status), '')}"
    if status in _PASSING_STATUSES:
        raise _PassingError(UnavailableError(f"{answer}. Try again later."))
    remedy = "Check the credentials" if status in (401, 403) else "Check the address"
    raise InputError(f"{answer.strip()}. {remedy}.")


def _save(response: requests.Response, target: Path, shown: str) -> None:
    limits.check_size(response.raw.length_remaining or 0, shown)
    deadline, size = time.monotonic() + TOTAL_SECONDS, 0
    with target.open("wb") as file:
        try:
            while chunk := response.raw.read1(1 << 20):
                size += file.write(chunk)
                limits.check_size(size, shown)
                if time.monotonic() > deadline:
                    raise InputError(f"{shown} took over {TOTAL_SECONDS} seconds. Download it and give the file.")
        except urllib3.exceptions.ReadTimeoutError:
            raise _PassingError(UnavailableError(f"{shown} stopped sending. Try again later.")) from None
        except urllib3.exceptions.HTTPError:
            cut = InputError(f"The download of {shown} was cut short after {size:,} bytes. Try again later.")
            raise _PassingError(cut) from None


def _name(url: str, response: requests.Response) -> str:
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    # The last address of a redirect may be signed, so only the one that the user gave is used.
    given = urlsplit(url)
    name = PurePosixPath(disposition.get_filename() or unquote(given.path)).name
    return "".join(filter(str.isprintable, name)) or given.hostname or "download"


def _cause(error: BaseException | None) -> str:
    while error is not None:
        if isinstance(error, socket.gaierror):
            return "its host name is unknown"
        if isinstance(error, TimeoutError):
            return "it did not answer in time"
        if isinstance(error, ConnectionRefusedError):
            return "the connection was refused"
        error = error.__cause__ or error.__context__
    return "the connection failed"
