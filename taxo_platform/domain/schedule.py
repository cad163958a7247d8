"""When a source is next looked at."""

from datetime import UTC, datetime

from croniter import CroniterError, croniter

from taxo_platform.domain.errors import InputError

NEVER = "never"
_NAMED = ("hourly", "daily", "weekly", "monthly")


def next_due(schedule: str | None, after: datetime | None = None) -> datetime | None:
    if schedule is None or schedule.lower() == NEVER:
        return None
    expression = f"@{schedule.lower()}" if schedule.lower() in _NAMED else schedule
    try:
        return croniter(expression, after or datetime.now(UTC)).get_next(datetime)
    except CroniterError:
        raise InputError(
            f"{schedule!r} is not a schedule. Give {', '.join(_NAMED)}, {NEVER}, or a cron expression in UTC."
        ) from None
