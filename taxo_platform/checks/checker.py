"""Great Expectations in a process of its own, whose two seconds of imports pass while the step does its work."""

import json
import subprocess
import sys
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy import URL

from taxo_platform.checks.suites import Suite
from taxo_platform.domain.checks import CheckResult
from taxo_platform.domain.errors import CheckError


class Checker:
    def __init__(self, url: URL) -> None:
        self._url = url
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> "subprocess.Popen[str]":
        """Call this early. The process stays for later checks, and ends with this one at the latest."""
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "taxo_platform.checks.validation"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                # Out of the terminal's reach, so that Ctrl-C is answered once.
                start_new_session=True,
            )
            weakref.finalize(self, _end, self._process)
        return self._process

    def validate(self, suite: Suite, tables: Mapping[str, str]) -> list[CheckResult]:
        """`tables` names the staged tables; the one with the suite's name is the batch."""
        process, answer = self.start(), ""
        assert process.stdin and process.stdout
        request = {"url": self._url.render_as_string(hide_password=False), "suite": asdict(suite), "tables": tables}
        try:
            with suppress(BrokenPipeError):
                print(json.dumps(request), file=process.stdin, flush=True)
                answer = process.stdout.readline()
        finally:
            # An answer that came late would be taken for that of the next request.
            if not answer:
                self.close()
        if not answer:
            raise CheckError("Nothing was published, because the process that runs the checks stopped. Try again.")
        return [CheckResult(**result) for result in json.loads(answer)]

    def close(self) -> None:
        if self._process:
            _end(self._process)


def _end(process: "subprocess.Popen[str]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
