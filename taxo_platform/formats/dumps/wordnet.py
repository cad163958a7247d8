"""WordNet's database files, in the layout of its `wndb` manual page. Each synset is a concept."""

import re

from taxo_platform.domain.concepts import Relation
from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import SYNONYM, Draft, ReadOptions, place
from taxo_platform.formats.files import Source

DATA_FILES = ("data.noun", "data.verb", "data.adj", "data.adv")
_PARENT_POINTERS = {"@", "@i"}
_RELATIONS = {
    "#m": "member_of",
    "#s": "substance_of",
    "#p": "part_of",
    "*": "entails",
    ">": "causes",
    "&": "similar_to",
    "!": "antonym",
    "=": "attribute",
    ";c": "topic",
}
_ADJECTIVE_POSITION = re.compile(r"\((?:a|p|ip)\)$")
_EXAMPLES = re.compile(r'(?:^|[;:])\s*".*')
_NOTICE = re.compile(r"WordNet (\S+) Copyright")


def read_wordnet(source: Source, options: ReadOptions) -> Draft:
    draft = Draft(source.name, language="en")
    for file in source.named(*DATA_FILES) or [source.file]:
        for number, line in file.lines():
            if not line.startswith("  "):
                try:
                    _add_synset(draft, line, number)
                except (ValueError, IndexError):
                    raise InputError(
                        f"{place(file.name, number)} is not a whole WordNet synset. "
                        "The file may be cut short; download it again."
                    ) from None
            elif notice := _NOTICE.search(line):
                draft.version, draft.license = notice[1], f"WordNet {notice[1]} license"
    return draft


def _add_synset(draft: Draft, line: str, number: int) -> None:
    fields, gloss = line.split(" |", 1)
    offset, _, part_of_speech, word_count, *rest = fields.split()
    end_of_words = 2 * int(word_count, 16)
    words = [_ADJECTIVE_POSITION.sub("", word).replace("_", " ") for word in rest[:end_of_words:2]]
    entry = draft.add(_id(offset, part_of_speech), words[0], number, _EXAMPLES.sub("", gloss))
    entry.texts += [(SYNONYM, "", word) for word in words[1:]]
    relations = []
    for start in range(end_of_words + 1, end_of_words + 1 + 4 * int(rest[end_of_words]), 4):
        symbol, target, target_part, _ = rest[start : start + 4]
        if symbol in _PARENT_POINTERS:
            entry.parents[_id(target, target_part)] = number
        elif symbol in _RELATIONS:
            relations.append(Relation(_RELATIONS[symbol], _id(target, target_part)))
    entry.relations = tuple(relations)


def _id(offset: str, part_of_speech: str) -> str:
    # Pointers call a satellite adjective "a", though its own line says "s".
    return f"{offset}-{'a' if part_of_speech == 's' else part_of_speech}"
