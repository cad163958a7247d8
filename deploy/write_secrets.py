"""Write the passwords and keys that docker-compose.yml needs. Those that the file has already stay as they are."""

import base64
import secrets
import sys
from pathlib import Path

# Hexadecimal, so that they can stand in a URL.
PASSWORDS = (
    "POSTGRES_PASSWORD",
    "TAXO_DATABASE_PASSWORD",
    "AIRFLOW_DATABASE_PASSWORD",
    "REDIS_PASSWORD",
    "AIRFLOW_ADMIN_PASSWORD",
    "AIRFLOW_SECRET_KEY",
)


def write_secrets(path: Path) -> None:
    path.touch(0o600)
    path.chmod(0o600)
    lines = path.read_text().splitlines()
    present = {line.partition("=")[0].strip() for line in lines}
    fresh = {name: secrets.token_hex(24) for name in PASSWORDS}
    fresh["AIRFLOW_JWT_SECRET"] = secrets.token_hex(64)
    fresh["AIRFLOW_FERNET_KEY"] = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
    if missing := [f"{name}={value}" for name, value in fresh.items() if name not in present]:
        with path.open("a") as file:
            print("", *missing, sep="\n", file=file)


if __name__ == "__main__":
    write_secrets(Path(sys.argv[1]))
