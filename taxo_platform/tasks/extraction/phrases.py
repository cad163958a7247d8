"""The noun phrases of a sentence, and the cues around each that it is a term."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from taxo_platform.tasks.extraction import lexicon

_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])[.!?][\"\u201d)]?(?=\s+[^a-z\s])|\n")
_TOKEN = regex.compile(r"[\p{L}\p{N}\u00b0][\p{L}\p{M}\p{N}+#]*(?:[-/.'\u2019][\p{L}\p{N}]+)*|\S")
_QUOTED = re.compile(r"[\"\u201c]([^\"\u201c\u201d]{1,80}?)[,.;]?[\"\u201d]")
_LIST_BEFORE = re.compile(r"(?:[,;:]|\band|\bor)\W*(?:(?:the|an?) )?$", re.I)
_LIST_AFTER = re.compile(r"(?: \([^)]*\))?(?:[,;]| and\b| or\b)")
_INTRODUCED = re.compile(
    r"\b(?:such as|like|includ(?:es?|ing)|namely|called|known as|termed|as an?|(?:types?|kinds?|category) of)"
    r"\W+(?:(?:the|an?) )?$",
    re.I,
)
_OPENS_LIST = re.compile(r"\b(?:such as|includ(?:es?|ing)|namely)\b", re.I)
_DEFINED = re.compile(r"\W*(?:(?:is|are) (?:an?|the|all|both|also|defined|\w+ed as)\b|refers? to|means|which is)", re.I)
_LONGEST = 6
_LONGEST_SENTENCE = 4000
_CUE_CHARACTERS = 40
CUES = ("quoted", "listed", "in_long_list", "introduced", "defined", "joined", "part_of_joined")


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    cues: frozenset[str]
    opens_sentence: bool


def sentences(text: str) -> Iterator[str]:
    start = 0
    for end in [*(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]:
        for at in range(start, end, _LONGEST_SENTENCE):
            if sentence := text[at : min(end, at + _LONGEST_SENTENCE)].strip():
                yield sentence
        start = end


def phrases(sentence: str) -> Iterator[Phrase]:
    quoted = [found.span(1) for found in _QUOTED.finditer(sentence) if len(found[1].split()) <= _LONGEST]
    spans = [span for span in _noun_phrases(sentence) if not any(a <= span[0] < b for a, b in quoted)]
    # "Degree of freedom" may be one term, and "study of birds" two.
    joined = [(a, d) for (a, b), (c, d) in itertools.pairwise(spans) if sentence[b:c] == " of "]
    long_list = sentence.count(",") >= len(sentence.split()) / 6 and sentence.count(",") >= 3
    for start, end in (*quoted, *spans, *joined):
        before, after = sentence[max(0, start - _CUE_CHARACTERS) : start], sentence[end : end + _CUE_CHARACTERS]
        opened, closed = bool(_LIST_BEFORE.search(before)), bool(_LIST_AFTER.match(after))
        introduced = bool(_INTRODUCED.search(before))
        listed = (closed and (opened or introduced)) or (opened and "," in sentence and after in ("", "."))
        found = (
            (start, end) in quoted,
            listed,
            long_list and (opened or closed),
            introduced or (listed and bool(_OPENS_LIST.search(sentence, 0, start))),
            bool(_DEFINED.match(after)),
            (start, end) in joined,
            (start, end) not in joined and any(start == a or end == b for a, b in joined),
        )
        if any(map(str.isalpha, text := sentence[start:end].strip())):
            yield Phrase(text, frozenset(cue for cue, seen in zip(CUES, found, strict=True) if seen), start <= 1)


def _noun_phrases(sentence: str) -> Iterator[tuple[int, int]]:
    """Runs of words that are neither function words nor, to judge by their neighbours, verbs."""
    tokens = list(_TOKEN.finditer(sentence))
    texts, run = ["", *(token[0].lower() for token in tokens), ""], []
    for token, before, word, after in zip([*tokens, None], texts, texts[1:], [*texts[2:], ""], strict=False):
        if token and _is_content(before, word, after):
            run.append(token)
        elif run:
            if len(run) <= _LONGEST:
                yield run[0].start(), run[-1].end()
            run = []


def _is_content(before: str, word: str, after: str) -> bool:
    if not (word[0].isalnum() or len(word) > 1) or word in lexicon.FUNCTION_WORDS or word in lexicon.VERBS:
        return False
    if word.endswith("ly") and len(word) > 6 and not word.endswith(("ily", "aly", "bly", "fly", "poly")):
        return False
    verbal = (
        before in lexicon.MODALS or before in lexicon.SUBJECTS or (after in lexicon.DETERMINERS and after != "such"),
        word.endswith("ed") and (before in lexicon.AUXILIARIES or after in lexicon.PREPOSITIONS),
        word.endswith("ing") and before in ("for", "in", "by", ",") and after.isalpha() and after not in ("and", "or"),
        before == "to" and not word.endswith("s") and after.isalpha(),
    )
    return not any(verbal)
