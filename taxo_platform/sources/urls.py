"""Telling URLs from paths, and showing them without their secrets."""

import re

_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]+://")
_PLAIN_AUTHORITY = re.compile(r"(?:[^:@/?#]*|\[[^\]]*\])(?::\d+)?(?:[/?#]|$)")
_HIDDEN = "***"


def is_url(source: str) -> bool:
    return bool(_SCHEME.match(source))


def redact(source: str) -> str:
    """Hide a URL's user info, query values and fragment. A path stays as it is."""
    scheme = _SCHEME.match(source)
    # A URL whose scheme is mistyped or missing can still hold a password.
    if not scheme and not re.match(r"[^/\\:]{2,}:.*[@?]|[\w-]+(\.[\w-]+)+/.*\?.*=", source):
        return source
    start = scheme.end() if scheme else 0
    rest = source[start:]
    # A password may hold "/" or "?" unescaped, so everything up to the last "@" goes.
    if "@" in rest and not _PLAIN_AUTHORITY.match(rest):
        user_info, _, rest = rest.rpartition("@")
        # That "@" may equally have been inside the query.
        rest = f"{_HIDDEN}@{_HIDDEN if '?' in user_info else rest}"
    rest, has_fragment, _ = rest.partition("#")
    address, has_query, query = rest.partition("?")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    query = "&".join(f"{key}={_HIDDEN}" if value.strip("=") else _HIDDEN for key, _, value in pairs)
    return f"{source[:start]}{address}{has_query}{query}{has_fragment and '#' + _HIDDEN}"
