import csv
import io

import pytest

from taxo_platform import Term, Workspace
from taxo_platform.domain.errors import InputError
from taxo_platform.models import defaults
from taxo_platform.steps import typing

PLACES = {
    "lake": [
        "Lake Aster",
        "Lake Birch",
        "Cedar Lake",
        "Lake Dunn",
        "Elm Loch",
        "Loch Fern",
        "Lake Gorse",
        "Hazel Lake",
    ],
    "peak": ["Mount Iris", "Mount Juno", "Kite Peak", "Ben Lark", "Mount Moss", "Ben Nevin", "Oak Peak", "Ben Pike"],
    "inn": ["Hotel Quay", "Rose Hotel", "Hotel Sage", "Teal Lodge", "Hotel Umber", "Vine Lodge", "Wren Hotel"],
}
EXAMPLES = [{"label": label, "types": kind} for kind, labels in PLACES.items() for label in labels]


@pytest.fixture
def places(workspace, name, tmp_path):
    path = tmp_path / "types.tsv"
    path.write_text("id\tlabel\tparents\nlake\tlake\t\npeak\tmountain\t\ninn\thotel\t\nport\tairport\t\nspa\tspa\t\n")
    workspace.ingest(path, name)
    return name


def first_types(typed):
    return [row["type_id"] for row in typed.table().records() if row["rank"] == 1]


def test_types_come_from_examples_and_from_the_types_own_names(workspace, places, rows):
    terms = ["Ben Yarrow", "Loch Zinnia", "Yew Airport"]
    assert first_types(workspace.type(places, ["Yew Airport", "Mountain of Yew"])) == ["port", "peak"]
    typed = workspace.type(places, terms, examples=EXAMPLES, gold=[{"id": "1", "types": "mountain"}])
    assert first_types(typed) == ["peak", "lake", "port"] and typed.metrics["map@1"] == 1
    stored = rows("SELECT kind, label, parent_id FROM taxo.proposals WHERE run_id = %s ORDER BY id", typed.run_id)
    assert stored == [("type", *pair) for pair in zip(terms, first_types(typed), strict=True)]


def test_a_term_may_have_several_types(workspace, places):
    both = [
        {"label": f"{word} Spa Hotel", "types": ["inn", "spa"]}
        for word in ["Ash", "Bay", "Elk", "Fox", "Ivy", "Jay", "Rye", "Sky"]
    ]
    table = workspace.type(places, ["Yew Spa Hotel", "Lake Yew"], examples=EXAMPLES + both).table()
    proposed = {(row["label"], row["type_id"]) for row in table.records() if row["proposed"]}
    assert proposed == {("Yew Spa Hotel", "inn"), ("Yew Spa Hotel", "spa"), ("Lake Yew", "lake")}


def test_the_context_decides_between_equal_labels(workspace, places):
    told = [
        {"label": f"Site {n}", "context": text, "types": kind}
        for n in range(12)
        for kind, text in (("lake", "we swam there"), ("peak", "we climbed it"))
    ]
    terms = [Term("1", "Site 40", context="they swam"), Term("2", "Site 40", context="they climbed")]
    assert first_types(workspace.type(places, terms, examples=told)) == ["lake", "peak"]


def test_lots_give_the_same_types_and_the_model_is_made_once(workspace, places, rows, monkeypatch):
    terms = [f"{kind} {number}" for kind in ("Lake", "Mount", "Hotel") for number in range(3)]
    whole = workspace.type(places, terms, examples=EXAMPLES)
    monkeypatch.setattr(typing, "_TERMS_PER_LOT", 2)
    assert first_types(workspace.type(places, terms, examples=EXAMPLES)) == first_types(whole)
    assert rows("SELECT method FROM taxo.models WHERE taxonomy = %s", places) == [("typing",)]


def test_accepted_types_are_examples(workspace, places):
    workspace.accept([row["proposal_id"] for row in workspace.type(places, ["Lake Yew"], top=1).table().records()])
    assert workspace.type(places, ["Loch Yew"]).metrics["examples"] == 1


def test_best_adds_the_language_model_to_typing(workspace, places, small_model, rows):
    typed = workspace.type(places, ["Heathrow"], effort="best", model=small_model)
    assert rows("SELECT model FROM taxo.runs WHERE id = %s", typed.run_id) == [(small_model,)]
    assert typed.table().rows[0][5] != workspace.type(places, ["Heathrow"]).table().rows[0][5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,types\nLake A,lake\nRio B,river\n", "line 3: the type 'river'"),
        ("label,types\nLake A,lake\nLake B,lake\n", "line 2, and every example after it, has the type"),
        ("label,types\nLake A,lake\nLake B,\n", "line 3 has no types"),
    ],
)
def test_bad_typed_examples_are_named(workspace, places, tmp_path, rows, text, message):
    (path := tmp_path / "examples.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        workspace.type(places, ["Lake C"], examples=path)
    assert not rows("SELECT FROM taxo.proposals WHERE taxonomy = %s", places)


def test_shards_give_the_types_of_one_run(workspace, home, places, monkeypatch, rows):
    asked, shown = ["Lake Yew", "Mount Zinc", "Ash Hotel", "Loch Box", "Ben Crag"], ("label", "type_id", "confidence")
    monkeypatch.setenv("TAXO_SHARD_SIZE", "2")
    with Workspace(home) as worker:
        for number in range(worker.shards_of(asked)):
            worker.type_shard(places, asked, number, examples=EXAMPLES)
        typed = worker.type(places, asked, examples=EXAMPLES)
    assert typed.metrics["shards_from_workers"] == 3 and not list((home / "models" / "shards").iterdir())
    assert len(rows("SELECT FROM taxo.runs WHERE (taxonomy, step) = (%s, 'train_types')", places)) == 1
    whole = workspace.type(places, asked, examples=EXAMPLES).table().only(*shown).rows
    assert typed.table().only(*shown).rows == [[*row[:2], pytest.approx(row[2], abs=2e-4)] for row in whole]


def pairs(*texts):
    return [dict(zip(("child", "parent"), text.split(" < "), strict=True)) for text in texts]


@pytest.fixture
def small_judge(monkeypatch):
    for device in defaults.JUDGING_MODEL:
        monkeypatch.setitem(defaults.JUDGING_MODEL, device, "google/flan-t5-base")


def test_without_examples_a_pair_holds_in_one_direction_only(workspace, small_judge):
    judged = workspace.isa(pairs("trout < fish", "fish < trout", "violin < instrument", "instrument < violin"))
    assert [verdict.holds for verdict in judged.verdicts.values()] == [True, False, True, False]


def test_too_few_examples_do_not_make_everything_hold(workspace, zoo, small_judge):
    taught = [{"head": "owl", "relation": "eats", "tail": t, "holds": t == "moth"} for t in ("moth", "whale")]
    judged = workspace.relate(zoo, [{"head": "ant", "relation": "is married to", "tail": "shark"}], examples=taught)
    assert judged.verdicts["1"].confidence < 0.5


def test_each_pair_is_judged_on_its_own(workspace, small_judge):
    asked = pairs("barn owl < owl", "owl < barn owl", "barn owl < income tax")
    together = workspace.isa(asked).table()
    assert [row["holds"] for row in together.records()] == [True, False, False]
    alone = [workspace.isa([pair]).table().records()[0]["confidence"] for pair in asked]
    assert alone == pytest.approx([row["confidence"] for row in together.records()], abs=0.02)


def test_a_taxonomy_settles_and_teaches_pairs(workspace, zoo, rows):
    judged = workspace.isa(pairs("barn owl < bird", "bird < owl", "elf owl < owl", "elf owl < trout"), taxonomy=zoo)
    said = [(row["holds"], row["ground"]) for row in judged.table().records()]
    assert said == [(True, "implied"), (False, "implied"), (True, "judged"), (False, "judged")]
    assert rows("SELECT kind, label, parent_id FROM taxo.proposals WHERE taxonomy = %s", zoo) == [
        ("concept", "elf owl", "owl")
    ]


@pytest.mark.parametrize(
    ("holds", "message"), [("yes", "Row 1, and every example after it, is true"), ("maybe", "Row 1: `holds`")]
)
def test_bad_verdicts_are_named(workspace, holds, message):
    with pytest.raises(InputError, match=message):
        workspace.isa(pairs("a < b"), examples=[pair | {"holds": holds} for pair in pairs("c < d", "e < f")])


def test_relations_are_learned_from_examples(workspace, zoo, animals):
    family = {c.label: c.parents[0] for c in animals if " " in c.label}
    taught = [
        {"head": label, "relation": "eats", "tail": food, "holds": (kind == "owl") == (food == "mammal")}
        for label, kind in family.items()
        if kind in ("owl", "trout", "duck") and label not in ("barn owl", "lake trout")
        for food in ("mammal", "insect")
    ]
    asked = [{"head": head, "relation": "eats", "tail": "mammal"} for head in ("barn owl", "lake trout")]
    judged = workspace.relate(zoo, asked, examples=taught)
    assert [verdict.holds for verdict in judged.verdicts.values()] == [True, False]
    assert [(p.concept_id, p.relation, p.target_id) for p in judged.proposals.values()] == [
        ("barn-owl", "eats", "mammal")
    ]


def test_a_relation_without_examples_is_put_to_the_language_model(workspace, zoo, rows):
    asked, model = [{"head": "owl", "relation": "eats", "tail": "moth"}], "google/flan-t5-small"
    chances = [
        workspace.relate(zoo, asked, relations=meanings, effort="best", model=model).verdicts["1"].confidence
        for meanings in (None, [{"relation": "eats", "definition": "Takes in as food."}])
    ]
    assert chances[0] != chances[1] and 0.5 not in chances


def test_missing_links_are_proposed_and_inherited_ones_are_not(workspace, name, tmp_path):
    organs = ["leaf", "root", "stem", "petal", "seed", "fruit", "bud", "sepal", "anther", "tuber"]
    stanzas = [f"id: X:{kind}\nname: {kind}" for kind in ("organ", "vein", "cell", "skin")]
    for organ in organs:
        stanzas.append(f"id: X:{organ}\nname: {organ}\nis_a: X:organ")
        for part in ("vein", "cell", "skin"):
            link = "" if (organ, part) == ("seed", "skin") else f"\nrelationship: part_of X:{organ}"
            stanzas.append(f"id: X:{organ}{part}\nname: {organ} {part}\nis_a: X:{part}{link}")
    stanzas.append("id: X:young\nname: young leaf cell\nis_a: X:leafcell")
    (path := tmp_path / "plant.obo").write_text("format-version: 1.4\n" + "".join(f"\n[Term]\n{s}\n" for s in stanzas))
    workspace.ingest(path, name)
    found = [(row["head"], row["relation"], row["tail"]) for row in workspace.relate(name).table().records()]
    assert found[0] == ("seed skin", "part_of", "seed") and ("young leaf cell", "part_of", "leaf") not in found


def test_a_taxonomy_without_relations_says_so(workspace, zoo):
    with pytest.raises(InputError, match="no relations"):
        workspace.relate(zoo)


def test_an_induced_hierarchy_can_be_accepted(workspace, animals, name, rows):
    induced = workspace.induce([c.label for c in animals], name, examples=pairs("bird < animal"))
    edges = {(child, parent) for child, parent, *_ in induced.table().rows}
    true = {(c.label, c.parents[0]) for c in animals if " " in c.label}
    assert len(edges & true) > 0.8 * len(true) and ("bird", "animal") in edges
    workspace.accept(list(induced.proposals))
    assert rows("SELECT count(*) FROM taxo.expanded_edges WHERE taxonomy = %s", name) == [(len(edges),)]
    assert workspace.refresh(name).status == "unchanged"


def test_inducing_never_replaces_a_taxonomy(workspace, zoo, rows):
    with pytest.raises(InputError, match="already a taxonomy"):
        workspace.induce(["cat", "black cat"], zoo)
    assert rows("SELECT release FROM taxo.taxonomies WHERE taxonomy = %s", zoo) == [(1,)]


TEXT = "We counted birds such as the barn owl, the elf owl, the spotted owl and the ruddy duck. It rained."


def test_extracted_terms_are_new_have_their_sentence_and_can_be_placed(workspace, zoo):
    found = {row["label"]: row for row in workspace.extract([TEXT], taxonomy=zoo, place=True).table().records()}
    assert {label: row["placed_under"] for label, row in found.items()} == {
        "elf owl": "owl",
        "spotted owl": "owl",
        "ruddy duck": "duck",
    }
    assert found["elf owl"]["evidence"] == TEXT.removesuffix(" It rained.")


def test_the_output_of_extract_is_input_for_place(taxo, zoo, tmp_path):
    (notes := tmp_path / "notes.md").write_text(f"# Survey\n\n{TEXT}\n")
    assert taxo("extract", notes, "--taxonomy", zoo, "--output", tmp_path / "terms.csv").returncode == 0
    result = taxo("place", zoo, tmp_path / "terms.csv", "--top", 1)
    assert result.returncode == 0, result.stderr
    placed = csv.DictReader(io.StringIO(result.stdout), delimiter="\t")
    assert {row["label"]: row["parent_id"] for row in placed} == {
        "elf owl": "owl",
        "spotted owl": "owl",
        "ruddy duck": "duck",
    }
