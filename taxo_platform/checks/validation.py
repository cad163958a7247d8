"""Running a suite with Great Expectations, inside Postgres."""

import logging
import os
from collections.abc import Mapping
from string import Template
from typing import Any

from sqlalchemy import URL

from taxo_platform.checks.suites import Check, Suite
from taxo_platform.domain.checks import CheckResult

_SAMPLE_ROWS = 20


def validate(url: URL, suite: Suite, tables: Mapping[str, str]) -> list[CheckResult]:
    """`tables` names the staged tables; the one with the suite's name is the batch."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    # That module sets its own level, and would announce a temporary folder at every check.
    logging.getLogger(ProgressBarsConfig.__module__).setLevel(logging.WARNING)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    source = context.data_sources.add_postgres("store", connection_string=url.render_as_string(hide_password=False))
    try:
        asset = source.add_query_asset(suite.name, query=f"SELECT * FROM {tables[suite.name]}")
        expectations = [
            gx.expectations.UnexpectedRowsExpectation(
                unexpected_rows_query=Template(check.faults).substitute(tables), description=check.name
            )
            for check in suite.checks
        ]
        batch = asset.add_batch_definition_whole_table("staged").get_batch()
        report: Any = batch.validate(gx.ExpectationSuite(suite.name, expectations), result_format="COMPLETE")
    finally:
        source.get_engine().dispose()
    outcomes = {outcome.expectation_config.description: outcome for outcome in report.results}
    return [_result(suite, check, outcomes[check.name]) for check in suite.checks]


def _result(suite: Suite, check: Check, outcome: Any) -> CheckResult:
    if outcome.success:
        return CheckResult(suite.name, check.name, "passed", 0, [])
    if "observed_value" not in outcome.result:
        # An expectation that cannot run reports a failure like any other, with no count.
        causes = [info.get("exception_message") for info in outcome.exception_info.values() if info]
        return CheckResult(suite.name, check.name, "broken", 0, [{"error": str(cause)} for cause in causes])
    sample = outcome.result["details"]["unexpected_rows"][:_SAMPLE_ROWS]
    failures = outcome.result["observed_value"]
    return CheckResult(suite.name, check.name, "failed" if check.blocks else "warned", failures, sample)
