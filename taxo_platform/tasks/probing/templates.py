"""Prompt templates: one a line, with slots in braces."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from taxo_platform.domain.errors import InputError
from taxo_platform.models.prompts import Prompt

_SLOT = re.compile(r"\{(\w*)\}")
_ANSWER = "{answer}"
_WITH_CONTEXT = re.compile(r"[^.]*\{context\}[^.{]*\. *|\{context\}")
_JUDGE = ("Identify whether the following statement is true or false:", "Statement: ")


@dataclass(frozen=True)
class Task:
    needed: tuple[str, ...]
    optional: tuple[str, ...]
    default_templates: str
    # What the paper puts before a template for models that go on from a text.
    instruction: str
    opening: str


TASKS = {
    "type": Task(
        ("label",),
        ("context",),
        "type-geonames",
        "Perform a sentence completion on the following sentence:",
        "Sentence: ",
    ),
    "isa": Task(("child", "parent"), (), "isa", *_JUDGE),
    "relate": Task(("head", "relation", "tail"), (), "relate", *_JUDGE),
}


@dataclass(frozen=True)
class Template:
    name: str
    text: str
    task: Task

    def prompt(self, values: Mapping[str, str], *, as_gap: bool) -> Prompt:
        text = self.text if values.get("context") else _WITH_CONTEXT.sub("", self.text)
        before, after = (
            _SLOT.sub(lambda slot: values[slot[1]].rstrip("."), part) for part in text.partition(_ANSWER)[::2]
        )
        if as_gap:
            return Prompt("", "", before.rstrip(), after or ".")
        return Prompt("", self.task.instruction, self.task.opening + before.rstrip())


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).with_name("templates").glob("*.txt"))}


def parse(text: str, name: str, task: Task) -> list[Template]:
    templates: list[Template] = []
    needed = (*task.needed, "answer")
    for line, row in enumerate(map(str.strip, text.splitlines()), 1):
        if row and not row.startswith("#"):
            slots = _SLOT.findall(row)
            faults = [f"lacks the slot {{{slot}}}" for slot in needed if slot not in slots]
            faults += [f"has the unknown slot {{{slot}}}" for slot in slots if slot not in (*needed, *task.optional)]
            faults += ["has more than one {answer}"] * (slots.count("answer") > 1)
            if faults:
                listed = ", ".join(f"{{{slot}}}" for slot in needed)
                raise InputError(f"{name}, line {line}: the template {faults[0]}. It needs {listed}.")
            templates.append(Template(f"{Path(name).stem} {len(templates) + 1}", row, task))
    if not templates:
        raise InputError(f"{name} holds no template. Write one a line.")
    return templates
