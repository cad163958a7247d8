"""What input from a form may reach: which folders, and which addresses outside the public internet."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits
from taxo_platform.sources.urls import redact

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


@dataclass(frozen=True)
class Access:
    folders: tuple[Path, ...] = ()
    # Host names, addresses or CIDR ranges.
    private_hosts: tuple[str, ...] = ()


def confine(path: str | Path, access: Access | None) -> Path:
    """The real path, which need not exist, if it lies in an allowed folder or `access` is None."""
    shown = redact(str(path))
    try:
        if access is None:
            return Path(path).expanduser().resolve()
        folders = [folder.resolve() for folder in access.folders]
        candidates = [(folder / path).resolve() for folder in folders]
        allowed = [found for found in candidates if any(map(found.is_relative_to, folders))]
        if allowed:
            return next((found for found in allowed if found.exists()), allowed[0])
    except (OSError, RuntimeError, ValueError):
        raise InputError(f"{shown[:200]!r} is not a usable path. Check its spelling and its links.") from None
    raise InputError(
        f"{shown} is outside the allowed folders ({', '.join(map(str, folders)) or 'none'}). "
        "Put the file in one of them, or add its folder to TAXO_IMPORT_FOLDERS."
    )


def confined_files(folder: Path, access: Access | None) -> dict[str, Path]:
    """A folder's files by their names within it. A link inside an allowed folder may lead out of it."""
    return {file.relative_to(folder).as_posix(): confine(file, access) for file in limits.files_in(folder)}


def check_address(host: str, address: str, access: Access) -> None:
    """Refuse an address of the host that is neither public nor on the allow-list."""
    target = _unwrapped(ipaddress.ip_address(address))
    local = target.is_multicast or target.is_reserved or getattr(target, "is_site_local", False)
    if target.is_global and not local:
        return
    if not any(_allows(entry.strip(), host, target) for entry in access.private_hosts):
        raise InputError(
            f"{host} is a loopback, link-local or private address, which a form may not reach. "
            "To allow it, add its name or range to TAXO_PRIVATE_HOSTS."
        )


def _unwrapped(address: Address) -> Address:
    """The IPv4 address inside an IPv6 one, since that is where the connection ends."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _allows(entry: str, host: str, address: Address) -> bool:
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return entry.lower().rstrip(".") == host.lower().rstrip(".")
