"""Sending the store's alerts through the Airflow notifier that TAXO_NOTIFIER names."""

import json
import os
from pkgutil import resolve_name
from typing import Any

from airflow.sdk import BaseNotifier, get_current_context, task

from taxo_platform.domain.errors import InputError
from taxo_platform.wiring.tasks import log, workspace


@task(trigger_rule="all_done")
def notify() -> int:
    """Send each held release, failed refresh and fall in accuracy once. Without a notifier, log it."""

    def send(taxonomy: str, kind: str, message: str) -> None:
        log.warning("%s", message)
        if setting := os.environ.get("TAXO_NOTIFIER"):
            # A notifier renders its templates in place, so each alert needs a new one. The alert goes in as
            # a value, never as a template.
            values: Any = {"taxo_taxonomy": taxonomy, "taxo_alert": kind, "taxo_message": message}
            _notifier(setting)({**get_current_context(), **values})

    with workspace() as opened:
        return opened.send_alerts(send)


def _notifier(setting: str) -> BaseNotifier:
    try:
        arguments = json.loads(setting)
        return resolve_name(arguments.pop("class"))(**arguments)
    except (ValueError, KeyError, TypeError, AttributeError, ImportError) as error:
        raise InputError(
            f"TAXO_NOTIFIER cannot be used ({type(error).__name__}: {error}). It must be a JSON object with the "
            'import path of a notifier under "class", beside that notifier\'s arguments.'
        ) from None
