"""What Airflow finds through the `airflow.plugins` entry point."""

from functools import cache
from typing import Any
from urllib.parse import urlsplit

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

_PREFIX = "/taxo"
_ADDRESS = urlsplit(conf.get("api", "base_url", fallback=None) or "").path.rstrip("/") + _PREFIX


@cache
def _app() -> Any:
    from taxo_platform.web.app import create_app

    return create_app()


async def pages(scope: Any, receive: Any, send: Any) -> None:
    """Made at the first request: every Airflow process loads the plugin, and only the API server serves it."""
    await _app()(scope, receive, send)


class TaxoPlugin(AirflowPlugin):
    name = "taxo"
    fastapi_apps = [{"app": pages, "url_prefix": _PREFIX, "name": "Taxo Platform"}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {
            "name": "Curate",
            "href": f"{_ADDRESS}/",
            "destination": "nav",
            "url_route": "taxo",
            "icon": f"{_ADDRESS}/icon.svg",
        }
    ]
