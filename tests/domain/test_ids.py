import json
from dataclasses import asdict

import pytest

from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.ids import IdPattern, IdRange, candidates, learn_pattern, new_ids


def star(root, *others, labels=()):
    names = [*labels, *(f"thing {number}" for number in range(len(others) + 1))]
    return [Concept(key, names[at], (root,) if at else ()) for at, key in enumerate([root, *others])]


BRANCHED = star(
    "http://e.org/data_0006", "http://e.org/data_3012", "http://e.org/topic_0003", "http://e.org/topic_4030"
)
NAMED = star("https://s.org/Thing", "https://s.org/PlayAction", labels=["Thing", "PlayAction"])


@pytest.mark.parametrize(
    ("concepts", "parent", "minted"),
    [
        (star("SO:0000001", "SO:0000704", "SO:1001288"), "SO:0000001", "SO:9000000"),
        (star("X:0000001", "X:0000002", "X:9000005", "X:9900000"), None, "X:8100000"),
        (star("http://u.org/1", "http://u.org/2372", "http://u.org/40"), None, "http://u.org/900000"),
        (star("00001740-n", "15300051-n", "00002137-n"), None, "90000000-n"),
        (star(*(f"T{number:02}" for number in range(1, 60))), None, "T9000"),
        (BRANCHED, "http://e.org/topic_0003", "http://e.org/topic_9000"),
        (BRANCHED, "http://e.org/data_0006", "http://e.org/data_9000"),
        (NAMED, "https://s.org/Thing", "https://s.org/CooksCremePie"),
        (star("x:a_b", "x:c_d", labels=["a b", "c d"]), None, "x:cooks_creme_pie"),
        (star("gid://c/ap", "gid://c/ap-1", "gid://c/ap-2"), "gid://c/ap-2", "gid://c/ap-2-9001"),
        (star("gid://c/ap", "gid://c/ap-1", "gid://c/ap-2"), None, "gid://c/x9001"),
        (star("D03", "D03.438", "D03.132"), "D03.438", "D03.438.9001"),
        (star("11", "111", "112"), "112", "112A"),
        (star("11", "111", "112"), "31-33", "31A"),
        (star("Food", "Pear", labels=["Food", "Pear"]), "Food", "cook's crème pie"),
        (star("Food", "Food > Pear", labels=["Food", "Pear"]), "Food", "Food > cook's crème pie"),
    ],
)
def test_an_id_follows_the_pattern_far_from_the_publishers_count(concepts, parent, minted):
    stored = json.dumps(asdict(learn_pattern(concepts)))
    assert next(candidates(IdPattern(**json.loads(stored)), "cook's crème pie", parent)) == minted


@pytest.mark.parametrize(
    "concepts",
    [BRANCHED, NAMED, star("11", "111", "112"), star("Pear", labels=["Pear"]), star("u:qwfp", "u:arst", "u:zxcv"), []],
)
def test_ids_are_never_given_twice(concepts):
    parent = concepts[0].id if concepts else None
    (first,) = new_ids(concepts, [("Thing", parent)])
    minted = new_ids(concepts, [("Thing", parent)] * 60, taken={first})
    assert len(set(minted) - {first} - {concept.id for concept in concepts}) == 60


def test_no_code_lies_under_its_sibling():
    minted = new_ids(star("11", "111", "112"), [("Thing", "11")] * 60)
    assert not [(a, b) for a in minted for b in minted if a != b and b.startswith(a)]


def test_outside_concepts_do_not_set_the_pattern():
    outside = [Concept(f"GO:{number:07}", "process", external=True) for number in range(9)]
    assert new_ids([*star("EX:001", "EX:002"), *outside], [("Fig", "GO:0000001")]) == ["EX:900"]


def test_an_allotted_range_is_used_to_its_last_free_number():
    concepts, allotted = star("EX:0001", "EX:0012"), IdRange("EX:", 10, 13, 4)
    assert sorted(new_ids(concepts, [("Fig", None)] * 3, allotted)) == ["EX:0010", "EX:0011", "EX:0013"]
    assert next(candidates(IdPattern(), "Fig", None, allotted, minted=9)) == "EX:0010"
    with pytest.raises(InputError, match="from 10 to 13 is taken"):
        new_ids(concepts, [("Fig", None)] * 4, allotted)
