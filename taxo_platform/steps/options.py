"""The choices that the model steps share."""

import math
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from taxo_platform.domain.errors import InputError
from taxo_platform.models import defaults

EFFORTS = ("fast", "best")
METHODS = ("default", "paper")
NO_ADAPTER = "none"
MAX_TOP = 200
DEFAULT_PARENTS = 5
DEFAULT_TYPES = 3
DEFAULT_MEMBERS = 20


@dataclass(frozen=True)
class ModelOptions:
    """Which model to train or use. What is left empty takes its default."""

    effort: str = "fast"
    method: str = "default"
    # The language model at effort `best`, and the encoder at `fast`.
    model: str | None = None
    encoder: str | None = None
    # The OpenAI-compatible server that has a model named "server:NAME". Left out of a run's record.
    endpoint: str | None = None
    # The name of a `taxo pretrain` adapter to go on from, or "none".
    adapter: str | None = None
    # Minutes of tuning; 0 for none.
    budget: float | None = None
    shuffles: int | None = None
    k: int = 20
    seed: int = 0

    def settled(self) -> "ModelOptions":
        """Checked, and with each choice in one place."""
        options = replace(self, effort=self.effort.lower(), method=self.method.lower())
        require_choice("effort", options.effort, EFFORTS)
        require_choice("method", options.method, METHODS)
        require_range("k", self.k, 1, MAX_TOP)
        require_range("seed", self.seed, 0, 2**31 - 1)
        require_range("shuffles", 1 if self.shuffles is None else self.shuffles, 1, 200)
        require_range("budget", self.budget or 0, 0, math.inf)
        if options.method == "paper" or (self.model or "").startswith(defaults.SERVER):
            return replace(options, effort="best")
        if options.effort == "fast":
            return replace(options, model=None, encoder=self.encoder or self.model)
        return options

    def as_inputs(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if value is not None and name != "endpoint"}


def at_best(options: dict[str, Any]) -> ModelOptions:
    """For the steps that always need the language model."""
    return replace(ModelOptions(**options), effort="best").settled()


def require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{value!r} is no {name}. Choose {' or '.join(choices)}.")


def require_range(name: str, value: float, least: float, most: float) -> None:
    if not (least <= value <= most and math.isfinite(value)):
        allowed = f"at least {least}" if math.isinf(most) else f"from {least} to {most}"
        raise InputError(f"{name} must be {allowed}, not {value}.")


def require_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise InputError(f"{name!r} cannot name a taxonomy. Use up to 100 letters, digits, spaces, '_', '.' or '-'.")
