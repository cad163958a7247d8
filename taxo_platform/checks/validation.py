"""The checker's process: it runs a suite inside Postgres for each line of JSON that it is sent."""

import gc
import json
import os
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from string import Template
from typing import Any

from taxo_platform.checks.suites import Check, Suite
from taxo_platform.domain.checks import CheckResult

_SAMPLE_ROWS = 20


def serve() -> None:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    answers, sys.stdout = sys.stdout, sys.stderr
    # Collecting garbage would be a quarter of the import's time, and find none.
    gc.disable()
    import great_expectations as gx

    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        request = json.loads(line)
        suite = Suite(request["suite"]["name"], tuple(Check(**check) for check in request["suite"]["checks"]))
        try:
            results = _validate(gx, request["url"], suite, request["tables"])
        except Exception as error:  # noqa: BLE001 - whatever it is, the step must hear of it and publish nothing
            results = [_broken(suite, check, [f"{type(error).__name__}: {error}"]) for check in suite.checks[:1]]
        print(json.dumps([asdict(result) for result in results], default=str), file=answers, flush=True)


@cache
def _source(gx: Any, url: str) -> Any:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = gx.data_context.types.base.ProgressBarsConfig(globally=False)
    return context.data_sources.add_postgres("store", connection_string=url)


def _validate(gx: Any, url: str, suite: Suite, tables: Mapping[str, str]) -> list[CheckResult]:
    source = _source(gx, url)
    try:
        asset = source.add_query_asset(suite.name, query=f"SELECT * FROM {tables[suite.name]}")
        expectations = [
            gx.expectations.UnexpectedRowsExpectation(
                unexpected_rows_query=Template(check.faults).substitute(tables), description=check.name
            )
            for check in suite.checks
        ]
        batch = asset.add_batch_definition_whole_table("staged").get_batch()
        report = batch.validate(gx.ExpectationSuite(suite.name, expectations), result_format="COMPLETE")
    finally:
        # `delete_asset` would also write the whole configuration out as YAML.
        source.assets.clear()
        source.get_engine().dispose()
    outcomes = {outcome.expectation_config.description: outcome for outcome in report.results}
    return [_result(suite, check, outcomes[check.name]) for check in suite.checks]


def _result(suite: Suite, check: Check, outcome: Any) -> CheckResult:
    if outcome.success:
        return CheckResult(suite.name, check.name, "passed", 0, [])
    if "observed_value" not in outcome.result:
        # An expectation that cannot run reports a failure like any other, with no count.
        return _broken(suite, check, [info.get("exception_message") for info in outcome.exception_info.values()])
    failures, sample = outcome.result["observed_value"], outcome.result["details"]["unexpected_rows"][:_SAMPLE_ROWS]
    return CheckResult(suite.name, check.name, "failed" if check.blocks else "warned", failures, sample)


def _broken(suite: Suite, check: Check, causes: list[str]) -> CheckResult:
    return CheckResult(suite.name, check.name, "broken", 0, [{"error": cause} for cause in causes])


if __name__ == "__main__":
    serve()
