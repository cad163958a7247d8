"""Instruction tuning with LoRA: within a time budget, and able to go on after a kill."""

import json
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice

import safetensors.torch
import torch
from peft import set_peft_model_state_dict

from taxo_platform.models import adapters
from taxo_platform.models.artifacts import ModelStore
from taxo_platform.models.local import LocalModel
from taxo_platform.models.prompts import Example
from taxo_platform.progress import log

_RATE = 2e-4
_WARM_UP_STEPS = 5
_EXAMPLES_PER_STEP = {"cpu": 8, "cuda": 32}
_HELD_OUT_EXAMPLES = {"cpu": 48, "cuda": 512}
_CHECKPOINT_SECONDS = 20
_FIRST_REVIEW_STEP = 16
# Reviews in a row without a better held-out loss, after which more tuning would only memorise.
_PATIENCE = 2


@dataclass
class Record:
    """How tuning has gone so far."""

    step: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)
    reviews: list[tuple[int, float]] = field(default_factory=list)

    @property
    def best(self) -> tuple[int, float]:
        """The step with the lowest held-out loss, and that loss."""
        return min(self.reviews, key=lambda review: review[1])

    @property
    def stalled(self) -> bool:
        return self.reviews.index(self.best) < len(self.reviews) - _PATIENCE


class Tuning:
    """Takes over the model's network, and leaves in it the weights that were best on held-out examples."""

    def __init__(self, model: LocalModel, start: bytes | None, store: ModelStore, checkpoint: str, seed: int) -> None:
        self._model, self._store, self._checkpoint, self._seed = model, store, checkpoint, seed
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            model.network = adapters.attach(model.network, start)
        if model.device.type == "cuda":
            # Recomputing activations keeps a 7B model's needs close to the size of its weights.
            model.network.gradient_checkpointing_enable({"use_reentrant": False})
        self._parameters = [parameter for parameter in model.network.parameters() if parameter.requires_grad]
        self._optimiser = torch.optim.AdamW(self._parameters, _RATE, weight_decay=0.0)
        self._best = adapters.weights_of(model.network)
        self.record = Record()
        if store.has(checkpoint):
            self._resume(store.read(checkpoint))

    def run(self, examples: Sequence[Example], held_out: Sequence[Example], *, seconds: float, epochs: int) -> bytes:
        record, device = self.record, self._model.device.type
        held_out = held_out[: _HELD_OUT_EXAMPLES[device]]
        started, saved_at = time.monotonic() - record.seconds, time.monotonic()
        review_seconds = self._review(held_out)
        for batch in islice(self._batches(examples, epochs, _EXAMPLES_PER_STEP[device]), record.step, None):
            if record.stalled or (record.step and record.seconds + review_seconds >= seconds):
                break
            record.losses.append(self._learn(batch))
            record.step += 1
            # Reviews fall on fixed steps, ever further apart, so their cost stays a small share.
            if record.step >= max(_FIRST_REVIEW_STEP, 1.5 * record.reviews[-1][0]):
                review_seconds = self._review(held_out)
            record.seconds = time.monotonic() - started
            if time.monotonic() - saved_at >= min(_CHECKPOINT_SECONDS, seconds / 4):
                self._save()
                saved_at = time.monotonic()
                log.info(
                    "Tuning: step %d, %.0f of %.0f s, loss %.2f",
                    record.step,
                    record.seconds,
                    seconds,
                    record.losses[-1],
                )
        self._review(held_out)
        set_peft_model_state_dict(self._model.network, self._best)
        self._model.network = self._model.network.merge_and_unload().eval()
        return safetensors.torch.save(self._best)

    def _batches(self, examples: Sequence[Example], epochs: int, size: int) -> Iterator[Sequence[Example]]:
        chance = random.Random(self._seed)
        for _ in range(epochs):
            shuffled = chance.sample(examples, len(examples))
            yield from (shuffled[start : start + size] for start in range(0, len(shuffled), size))

    def _learn(self, batch: Sequence[Example]) -> float:
        self._model.network.train()
        self._optimiser.param_groups[0]["lr"] = _RATE * min(1, (self.record.step + 1) / _WARM_UP_STEPS)
        total = 0.0
        for loss in self._losses(batch):
            (loss / len(batch)).backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return total / len(batch)

    def _review(self, held_out: Sequence[Example]) -> float:
        """Measure the held-out loss, unless this step has been measured. Gives the seconds that it took."""
        record, started = self.record, time.monotonic()
        if record.reviews and record.reviews[-1][0] == record.step:
            return 0.0
        self._model.network.eval()
        with torch.no_grad():
            loss = sum(loss.item() for loss in self._losses(held_out)) / len(held_out)
        record.reviews.append((record.step, loss))
        log.info("Tuning: held-out loss %.3f at step %d", loss, record.step)
        if record.best[0] == record.step:
            self._best = adapters.weights_of(self._model.network)
        return time.monotonic() - started

    def _losses(self, examples: Sequence[Example]) -> Iterator[torch.Tensor]:
        """A loss for each pass through the model. Prompts are read, and only answers are learned."""
        waiting, scores = list(examples), torch.empty(0, device=self._model.device)
        for found in self._model.passes(example.question for example in examples):
            scores, losses = torch.cat([scores, found]), []
            while waiting and len(scores) > len(waiting[0].rivals):
                example = waiting.pop(0)
                own, scores = scores[: 1 + len(example.rivals)], scores[1 + len(example.rivals) :]
                per_token = -own[0] / len(self._model.encode(example.answer))
                losses.append(per_token - own.log_softmax(0)[0])
            if not len(scores):
                scores = scores.detach()
            if losses:
                yield torch.stack(losses).sum()

    def _save(self) -> None:
        tensors = {f"best/{name}": matrix for name, matrix in self._best.items()}
        for number, parameter in enumerate(self._parameters):
            state = {"value": parameter.detach(), **self._optimiser.state[parameter]}
            tensors |= {f"{number}/{part}": values.cpu() for part, values in state.items()}
        tensors["record/"] = torch.tensor(list(json.dumps(asdict(self.record)).encode()), dtype=torch.uint8)
        self._store.write(self._checkpoint, safetensors.torch.save(tensors))

    def _resume(self, checkpoint: bytes) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, values in safetensors.torch.load(checkpoint).items():
            group, _, part = key.partition("/")
            groups.setdefault(group, {})[part] = values
        self.record = Record(**json.loads(groups.pop("record")[""].numpy().tobytes()))
        self._best = groups.pop("best")
        for number, state in groups.items():
            self._parameters[int(number)].data.copy_(state.pop("value"))
        states = {int(number): state for number, state in groups.items() if state}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": states})
        log.info("Tuning: going on from the checkpoint at step %d", self.record.step)
