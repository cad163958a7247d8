"""What can be set through the environment, and the defaults."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from taxo_platform.domain.errors import InputError


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str | None = field(default=None, repr=False)
    model_store: str | None = None
    encoder: str | None = None
    language_model: str | None = None
    endpoint: str | None = None
    exact_up_to: int = 99_999
    shard_size: int = 10_000
    import_folders: tuple[Path, ...] = ()
    private_hosts: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        def value(name: str) -> str | None:
            return environment.get(f"TAXO_{name}", "").strip() or None

        def values(name: str, separator: str) -> list[str]:
            return [part.strip() for part in (value(name) or "").split(separator) if part.strip()]

        def number(name: str, default: int) -> int:
            if not (text := value(name) or str(default)).isdecimal() or int(text) < 1:
                raise InputError(f"TAXO_{name} must be a whole number above 0, not {text!r}.")
            return int(text)

        return cls(
            home=Path(value("HOME") or data_folder() / "home").expanduser().resolve(),
            database_url=value("DATABASE_URL"),
            model_store=value("MODEL_STORE"),
            encoder=value("ENCODER"),
            language_model=value("LANGUAGE_MODEL"),
            endpoint=value("ENDPOINT"),
            exact_up_to=number("EXACT_UP_TO", cls.exact_up_to),
            shard_size=number("SHARD_SIZE", cls.shard_size),
            import_folders=tuple(Path(p).expanduser().resolve() for p in values("IMPORT_FOLDERS", os.pathsep)),
            private_hosts=tuple(values("PRIVATE_HOSTS", ",")),
        )

    def as_environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        return {
            "TAXO_HOME": str(self.home),
            "TAXO_DATABASE_URL": self.database_url or "",
            "TAXO_MODEL_STORE": self.model_store or "",
            "TAXO_ENCODER": self.encoder or "",
            "TAXO_LANGUAGE_MODEL": self.language_model or "",
            "TAXO_ENDPOINT": self.endpoint or "",
            "TAXO_EXACT_UP_TO": str(self.exact_up_to),
            "TAXO_SHARD_SIZE": str(self.shard_size),
            "TAXO_IMPORT_FOLDERS": os.pathsep.join(map(str, self.import_folders)),
            "TAXO_PRIVATE_HOSTS": ",".join(self.private_hosts),
        }

    @property
    def imports(self) -> Path:
        """The folder that DAG forms may always read."""
        return self.home / "imports"


def data_folder() -> Path:
    """Root's own folders are closed to the account that Postgres must run as."""
    if os.geteuid() == 0:
        return Path("/var/lib/taxo" if sys.platform == "linux" else "/usr/local/var/taxo")
    return platformdirs.user_data_path("taxo")


def bundled(name: str) -> Path:
    """A folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
