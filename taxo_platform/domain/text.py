"""How labels are spelled for models and compared for sameness."""

import re
import unicodedata
from functools import lru_cache

import regex

_WORD_JOINT = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MARKUP = re.compile(r"</?(?:a|b|i|p|br|em|ul|ol|li|code|span|strong|sub|sup)\b[^<>]*>")
# "+" and "#" tell C from C++ and C#; a minus that ends a word tells CD4- from CD4.
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:[+#]+|-(?!\S))?")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
_PLURAL = re.compile(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=x)es$|(?<![isu])s$")
# From the plural alone, "viruses" cannot be told from "diseases", so both they and their singulars lose the e.
_LEFT_BY_PLURAL = re.compile(r"(?<=\w{3}[soh])e\b")
_MINOR_WORDS = {"the", "of", "a", "an"}
_AFTER_THE_HEAD = frozenset(("of", "in", "with", "for", "to", "due", "by", "from", "on", "without", "at", "type"))
_NEEDLESS_SPACE = re.compile(r"(?<!\d) | (?!\d)")


def spoken(label: str) -> str:
    """Write an identifier-like label as words: `PlayAction` gives "Play Action"."""
    return " ".join(_WORD_JOINT.sub(" ", label).split()) or label


def prose(definition: str) -> str:
    """A definition on one line, without HTML tags."""
    return " ".join(_MARKUP.sub("", definition).split())


def described(label: str, definition: str) -> str:
    """The text that stands for a concept or term as a whole."""
    return f"{spoken(label)}: {prose(definition)}" if definition else spoken(label)


def words(text: str) -> list[str]:
    """The words of a text in lower case and without English plural endings."""
    folded = _POSSESSIVE.sub("", unicodedata.normalize("NFKC", spoken(text)).casefold())
    return [_singular(word) if word[-1] == "s" and len(word) > 3 else word for word in _WORD.findall(folded)]


def plain_words(text: str) -> list[str]:
    """The words of a text in lower case, with their endings."""
    return _WORD.findall(text.casefold())


def stems(label: str) -> str:
    """A label's words, in the form that singular and plural share."""
    return _LEFT_BY_PLURAL.sub("", " ".join(words(label)) + " ").replace("ie ", "y ").strip()


def name_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing, punctuation or plural endings."""
    return _NEEDLESS_SPACE.sub("", stems(label)) or label.strip()


def variant_key(name: str) -> str:
    """Equal for names that differ only in spelling, word order or minor words."""
    return "".join(sorted(name_key(word) for word in words(name) if word not in _MINOR_WORDS)) or name


@lru_cache(maxsize=100_000)
def head_word(label: tuple[str, ...]) -> str:
    """The noun that an English phrase is about: its last real word before any preposition."""
    end = next((at for at, word in enumerate(label) if at and word in _AFTER_THE_HEAD), len(label))
    return next((word for word in reversed(label[:end]) if word.isalpha() and len(word) > 2), " ".join(label))


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else _PLURAL.sub("", word)
