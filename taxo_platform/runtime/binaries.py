"""Postgres and pgvector from conda-forge, installed once for all of a user's homes."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.progress import log
from taxo_platform.settings import data_folder

_OLDEST_MAJOR = 16


def postgres_programs(major: int | None) -> Path:
    """The programs' folder for the major version that wrote a data folder, or for any that will do."""
    base = data_folder() / "postgres"
    if found := _installed(base, major):
        return found
    # Under a stricter mask, the account that runs Postgres for root could not read its programs.
    previous_mask = os.umask(0o022)
    try:
        base.mkdir(parents=True, exist_ok=True)
        if os.geteuid() == 0:
            base.parent.chmod(0o755)
        with FileLock(base / "lock"):
            return _installed(base, major) or _install(base, major)
    except OSError as error:
        raise UnavailableError(f"Cannot install Postgres in {base}: {error}.") from None
    finally:
        os.umask(previous_mask)


def _installed(base: Path, major: int | None) -> Path | None:
    markers = sorted(base.glob(f"{major or '*'}/installed"))
    return markers[-1].parent / "bin" if markers else None


def _install(base: Path, major: int | None) -> Path:
    from rattler import Gateway, VirtualPackage, exceptions, install, solve

    async def provision() -> Path:
        version = f"{major}.*" if major else f">={_OLDEST_MAJOR}"
        records = await solve(
            ["conda-forge"],
            [f"postgresql {version}", "pgvector >=0.7"],
            gateway=Gateway(cache_dir=base / "cache" / "index"),
            virtual_packages=VirtualPackage.detect(),
        )
        postgres = next(record for record in records if record.name.normalized == "postgresql")
        # An installed prefix cannot be moved, so a marker tells a whole one from a broken one.
        prefix = base / str(postgres.version).split(".")[0]
        await install(records, prefix, cache_dir=base / "cache" / "packages", show_progress=False)
        (prefix / "installed").touch()
        return prefix / "bin"

    log.info("Installing Postgres and pgvector from conda-forge (once, about 40 MB)")
    try:
        # A notebook already runs an event loop in the calling thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, provision()).result()
    except (exceptions.GatewayError, exceptions.SolverError, exceptions.InstallerError) as error:
        raise UnavailableError(
            f"Could not install Postgres from conda-forge ({str(error).splitlines()[0]}). Check your "
            "connection, or set TAXO_DATABASE_URL to a server that has pgvector."
        ) from None
