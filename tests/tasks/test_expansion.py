import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.text import variant_key
from taxo_platform.evaluation.members import KnownMember, average_precision_at, matches
from taxo_platform.tasks.construction import construct
from taxo_platform.tasks.curriculum import UNTUNED_GROUP, default_curriculum, paper_curriculum
from taxo_platform.tasks.expansion.cleaning import first_name, names_in
from taxo_platform.tasks.expansion.expander import ListingExpander
from taxo_platform.tasks.expansion.paper import PaperExpander
from taxo_platform.tasks.expansion.seeds import Member, SeedSet
from taxo_platform.tasks.growth import situated
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import RankingPlacer
from taxo_platform.tasks.placement.practice import group_of, practise
from taxo_platform.tasks.placement.weights import default_weights


class Reciting:
    """Says set lines, to reach the cases that a real model gives only by chance."""

    def __init__(self, *lines):
        self.lines = lines

    def generate(self, prompts, **_):
        return [self.lines[number % len(self.lines)] for number in range(len(prompts))]

    def score(self, questions):
        return [np.zeros(len(question.continuations)) for question in questions]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (" pear, plum, and fig. These are all fruit, you see", ["pear", "plum", "fig"]),
        (" pear, plum (dried, a prune), blackcurr", ["pear", "plum"]),
        (' "St. Lucia", **Peru**, etc.\nMore', ["St. Lucia", "Peru"]),
        (" 1,2-dichloroethane, Saint Kitts and Nevis.", ["1,2-dichloroethane", "Saint Kitts and Nevis"]),
        (":\n\n1. Teal: a colour\n2. Ochre\n3. Verm", ["Teal", "Ochre"]),
        (" , ???, this is a whole sentence that is far too long to be a name,", []),
    ],
)
def test_names_are_picked_out_of_a_list(text, names):
    assert names_in(text, ",") == names


@given(st.text())
def test_any_text_gives_clean_names(text):
    assert all(name == name.strip() and name.isprintable() for name in [*names_in(text, ","), first_name(text)])


def test_variants_share_a_key():
    assert variant_key("Stenosis of the aorta") == variant_key("aorta stenosis") != variant_key("aortic valve")


def test_members_are_merged_filtered_and_ranked(embed):
    model = Reciting(" Mangoes, apple, plum, fruit, kiwi, dried apple, carrot,", " mango, papaya, kiwi,")
    seeds = SeedSet(("apple", "pear", "cherry"), "fruit", negatives=("carrot",))
    members = ListingExpander(model, embed, orders=4).expand(seeds, 4, lambda name: name == "kiwi")
    assert members[0].label.lower().startswith("mango") and members[0].share == 1
    assert sorted(member.label for member in members[1:]) == ["dried apple", "papaya", "plum"]


def test_the_papers_expansion_ranks_the_union_by_nearness_to_the_class(embed):
    model = Reciting(" lorry, apple, mango.", " tropical fruit and nuts, mango.")
    members = PaperExpander(model, embed).expand(SeedSet(("apple", "pear", "plum"), "fruit"), 5, lambda _: False)
    assert {member.label: member.share for member in members[:2]} == {"mango": 1, "tropical fruit and nuts": 0.5}
    assert [member.label for member in members[2:]] == ["lorry"]


def test_a_negative_seed_lowers_what_resembles_it(embed):
    def confidence(negatives):
        seeds = SeedSet(("apple", "pear"), "food", negatives)
        return ListingExpander(Reciting(" pork,"), embed, 2).expand(seeds, 1, lambda _: False)[0].confidence

    assert confidence(("beef",)) < confidence(()) / 2


def test_a_vocabulary_bounds_the_results_and_gives_their_spelling(embed):
    vocabulary = ["Carburettor", "Apricot", "Plums", "Apple"]
    members = ListingExpander(Reciting(" plum, mango,"), embed, 2).expand(
        SeedSet(("apple", "pear"), "fruit"), 2, lambda _: False, vocabulary
    )
    assert [member.label for member in members] == ["Plums", "Apricot"]


@pytest.mark.parametrize(
    ("seeds", "message"),
    [((), "missing"), (("a", " "), "empty"), (("Apple", "pear", "apples"), "'apples' is given more")],
)
def test_bad_seeds_are_named(seeds, message):
    with pytest.raises(InputError, match=message):
        SeedSet(seeds).check()


def test_the_taxonomy_names_the_class(catalogue):
    seeds, parent = situated(catalogue, SeedSet(("barn owl", "Tawny Owl", "elf owl")), None)
    assert (parent, seeds.class_name, seeds.topic) == ("owl", "owl", "bird")
    assert situated(catalogue, SeedSet(()), "Fish")[0].seeds == ("eel", "shark", "trout")
    assert situated(catalogue, SeedSet(("barn owl", "red fox")), None)[1] is None


class Listed:
    def __init__(self, **by_seed):
        self.by_seed, self.asked = by_seed, []

    def expand(self, seed_set, top, known, vocabulary=()):
        self.asked.append(seed_set)
        return [Member(label, 0.8, 0.5) for seed in seed_set.seeds for label in self.by_seed.get(seed, ())]


@pytest.mark.parametrize("root", ["animal", "root", None])
def test_every_level_grows_with_or_without_a_meaningful_root(embed, root):
    above = (root,) if root else ()
    links = {"bird": above, "fish": above, "owl": ("bird",), "eel": ("fish",), "tawny": ("owl",)} | (
        {root: ()} if root else {}
    )
    placer = RankingPlacer(Catalogue([Concept(i, i, p) for i, p in links.items()], embed), default_weights())
    expander = Listed(bird=["reptile", "salmon"], eel=["salmon"], owl=["parrot"], tawny=["snowy owl"])
    grown = {
        p.term.label: (p.evidence["level"], [a.id for a in p.alternatives[:1]]) for p in construct(placer, expander, 5)
    }
    assert grown == {
        "reptile": (1, list(above)),
        "salmon": (2, ["fish"]),
        "parrot": (2, ["bird"]),
        "snowy owl": (3, ["owl"]),
    }
    assert expander.asked[0].class_name == ("animal" if root == "animal" else "")


def test_a_curriculum_teaches_both_skills_and_keeps_a_group_back(catalogue):
    kept_back = [c.label for c in catalogue.concepts if group_of(c.id) == UNTUNED_GROUP and " " in c.label]
    paper = paper_curriculum(catalogue, 20, 3, 0)
    parents = [example for example in paper.examples if example.prompt.query.startswith("Find the parent")]
    assert 0 < len(parents) < len(paper.examples)
    assert len({example.prompt.instruction for example in parents}) == len(parents)
    assert all(example.answer.strip(" .") in example.prompt.instruction for example in parents)
    assert not any(
        f" {label}{end}" in e.prompt.query + e.answer for e in paper.examples for label in kept_back for end in ".,"
    )
    own = default_curriculum(catalogue, practise(catalogue, 0), default_weights().ranker, 2, 0)
    assert {bool(example.rivals) for example in own.examples} == {True, False}
    assert not any(example.prompt.lead.endswith(f"\n{label} ->") for example in own.examples for label in kept_back)


def test_a_member_counts_once_and_a_seed_never():
    gold = [KnownMember(("USA", "United States")), KnownMember(("Peru",)), KnownMember(("Chile",))]
    hits = matches(["usa", "United States", "Peru", "Narnia", "Chile"], gold, ["Peru"])
    assert [bool(hit) for hit in hits] == [True, False, False, False, True]
    assert average_precision_at(hits, 5) == pytest.approx((1 + 2 / 5) / 5)
