"""Running prompt templates across language models, zero-shot and after tuning on a few examples."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from taxo_platform.domain.errors import InputError
from taxo_platform.domain.text import spoken
from taxo_platform.formats.files import open_source
from taxo_platform.models import defaults
from taxo_platform.models.device import best_device
from taxo_platform.models.local import LocalModel
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import log
from taxo_platform.steps import examples, inputs, language, tune
from taxo_platform.steps.context import Context
from taxo_platform.steps.options import ModelOptions, require_choice, require_range
from taxo_platform.steps.results import Probed
from taxo_platform.steps.run import Run, recorded
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.probing import study, templates
from taxo_platform.tasks.probing.study import Case
from taxo_platform.tasks.probing.templates import TASKS, Task, Template


def probe(
    context: Context,
    task_name: str,
    given: examples.Rows,
    gold: examples.Rows | None,
    name: str | None,
    models: Sequence[str],
    template_sets: Sequence[inputs.File],
    example_rows: examples.Rows | None,
    options: ModelOptions,
    *,
    shots: int,
    limit: int,
) -> Probed:
    require_choice("task", task_name, tuple(TASKS))
    require_range("limit", limit, 1, 10**7)
    require_range("shots", shots, 1, 10**4)
    task, catalogue = TASKS[task_name], None
    if task_name == "type":
        if not name:
            raise InputError("Typing is probed against the types of a taxonomy. Name that with --taxonomy.")
        taxonomy = context.taxonomy(name)
        catalogue = context.catalogue(taxonomy, tune.encoder_for(context, taxonomy, ModelOptions()))
    listed = [t for chosen in template_sets or [task.default_templates] for t in _templates(context, chosen, task)]
    cases = _cases(context, task, catalogue, given, gold)
    cases = [cases[at] for at in sorted(random.Random(options.seed).sample(range(len(cases)), min(limit, len(cases))))]
    lessons = _cases(context, task, catalogue, example_rows, None) if example_rows else []
    answers = {c.id: (spoken(c.label),) for c in catalogue.concepts} if catalogue else study.VERDICTS
    models = list(dict.fromkeys(models or [defaults.JUDGING_MODEL[best_device().type]]))
    # A name that is wrong is found out before the first model has had its turn.
    for model in models:
        if model.startswith(defaults.SERVER):
            language.endpoint_for(context, replace(options, model=model))
        else:
            context.chosen_model(model)
    asked = {"task": task_name, "file": examples.name_of(given), "models": models, "shots": shots if lessons else 0}
    asked |= {"templates": {template.name: template.text for template in listed}}
    with recorded(context, "probe", name, asked, options.seed) as run:
        rows = []
        for model in models:
            chosen = replace(options, model=model)
            for title, loaded in _variants(context, run, chosen, lessons, listed, answers, shots):
                for template in listed:
                    figures = study.probe(loaded, template, cases, answers)
                    log.info("%s, %s: %s", title, template.name, figures)
                    run.metrics |= {f"{key}: {title}: {template.name}": value for key, value in figures.items()}
                    rows.append((template, title, figures))
        run.metrics["cases"] = len(cases)
        run.note(model=", ".join(models), model_revision=None if len(models) > 1 else run.facts["model_revision"])
        run.publish()
    return Probed(run.id, run.metrics, [(t.name, t.text, title, *figures.values()) for t, title, figures in rows])


def _variants(
    context: Context,
    run: Run,
    options: ModelOptions,
    lessons: Sequence[Case],
    listed: Sequence[Template],
    answers: study.Answers,
    shots: int,
) -> Iterator[tuple[str, LanguageModel]]:
    model = language.any_model(context, run, options)
    yield str(options.model), model
    if lessons and isinstance(model, LocalModel):
        # Tuning changes the model, which must not stay warm for another step.
        context.release_language_model()
        curriculum = study.few_shots(lessons, listed, answers, shots, as_gap=model.fills_gaps, seed=options.seed)
        _, checkpoint = tune.in_place(context, run, model, None, curriculum, options)
        yield f"{options.model}, {shots}-shot", model
        context.model_store.remove(checkpoint)


def _templates(context: Context, chosen: inputs.File, task: Task) -> list[Template]:
    path = templates.built_in().get(str(chosen)) or inputs.path_of(context, chosen)
    return templates.parse(open_source(path).file.text(), str(chosen), task)


def _cases(
    context: Context, task: Task, catalogue: Catalogue | None, given: examples.Rows, gold: examples.Rows | None
) -> list[Case]:
    cases = []
    for place, row in examples.with_answers(context, examples.rows_of(context, given, task.needed), gold):
        values = {slot: spoken(row[slot]) for slot in task.needed} | {"context": row.get("context", "")}
        if catalogue:
            right = examples.type_ids(catalogue, place, row)
            cases.append(Case(place, values, right, right[0]))
        else:
            verdict = str(examples.holds(place, row)).lower()
            # The true and the false count apart, so that a few examples show both.
            cases.append(Case(place, values, (verdict,), f"{verdict} {row[task.needed[1]]}"))
    if not cases:
        raise InputError(f"No id in {examples.name_of(gold or given)} is that of a row of {examples.name_of(given)}.")
    return cases
