"""The concept that a term's label is probably another name for."""

import numpy as np
from scipy import special

from taxo_platform.domain.text import variant_key
from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.index import top_columns
from taxo_platform.tasks.placement.shortlists import Options
from taxo_platform.tasks.placement.texts import Texts, Words
from taxo_platform.tasks.placement.weights import shipped_ranker

_NAMESAKES = 3
# Most new terms are no duplicates, so a paraphrase is flagged only when it is far more likely than not.
_LIKELY_SAME = 0.8
_OF_DEFINITION = ("whole", "child.whole", "child.defined")
_NEGATIONS = ("non", "un", "in", "im", "ir", "a", "an", "ab", "de", "dis", "anti")
_DIFFERENCE = (
    *("added", "dropped", "added_in_definition", "added_commonness", "dropped_commonness", "added_rarest"),
    *("same_start", "same_end", "negated", "numbers_differ", "initials"),
)


def paraphrases(catalogue: Catalogue, terms: Texts) -> list[tuple[str, ...]]:
    """For each term, the ids of such concepts. Mostly none."""
    candidates, chances = namesakes(catalogue, terms)
    own = [variant_key(" ".join(label)) for label in terms.label_words]
    reordered = [
        [variant_key(catalogue.labels[row]) == key for row in rows] for key, rows in zip(own, candidates, strict=True)
    ]
    return catalogue.ids_where(candidates, (chances >= _LIKELY_SAME) | np.array(reordered))


def namesakes(catalogue: Catalogue, terms: Texts, own_rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The concepts with the nearest labels, and the chance that each means the same as the term."""
    candidates, options = namesake_options(catalogue, terms, own_rows)
    return candidates, special.softmax(shipped_ranker("duplicates").scores(options), axis=1)[:, :-1]


def namesake_options(
    catalogue: Catalogue, terms: Texts, own_rows: np.ndarray | None = None
) -> tuple[np.ndarray, Options]:
    """By the term's label alone, since the synonyms that this was learned from have no definitions."""
    texts = catalogue.texts
    cosines = terms.label_vectors @ texts.label_vectors.T
    if own_rows is not None:
        cosines[np.arange(len(terms)), own_rows] = -1
    candidates, nearness = top_columns(cosines, _NAMESAKES)
    features = pair_features(terms, np.arange(len(terms))[:, None], texts, candidates)
    features = {name: values for name, values in features.items() if not name.startswith(_OF_DEFINITION)}
    differences = [
        [_difference(catalogue, label, row) for row in rows]
        for label, rows in zip(terms.label_words, candidates.tolist(), strict=True)
    ]
    features |= dict(zip(_DIFFERENCE, np.moveaxis(np.array(differences, np.float32), -1, 0), strict=True))
    features |= {"gap": nearness - nearness[:, :1], "is_leaf": catalogue.hierarchy.child_counts[candidates] == 0}
    return candidates, with_none(features, {"lead": nearness[:, 0] - nearness[:, -1]})


def _difference(catalogue: Catalogue, label: Words, row: int) -> tuple[float, ...]:
    """Near labels are more often opposites or siblings than synonyms, and the words that differ tell which."""
    other, definition = catalogue.texts.label_words[row], catalogue.texts.definition_words[row]
    added, dropped = [word for word in label if word not in other], [word for word in other if word not in label]
    one, two = "".join(added), "".join(dropped)
    shorter, longer = sorted((one, two), key=len)
    # A word that the taxonomy's labels use elsewhere tends to mark a distinction that it draws.
    uses, its_uses = ([catalogue.word_uses[word] for word in words] or [0] for words in (added, dropped))
    return (
        len(added) ** 0.5,
        len(dropped) ** 0.5,
        sum(word in definition for word in added) / max(len(added), 1),
        max(uses) ** 0.25,
        max(its_uses) ** 0.25,
        min(uses) ** 0.25,
        _common_start(one, two),
        _common_start(one[::-1], two[::-1]),
        longer.endswith(shorter) and longer.removesuffix(shorter) in _NEGATIONS,
        not all(map(str.isalpha, added)) and not all(map(str.isalpha, dropped)),
        any(
            len(words) > 1 and short == "".join(word[0] for word in words)
            for short, words in ((one, dropped), (two, added))
        ),
    )


def _common_start(one: str, two: str) -> float:
    """As a share of the shorter."""
    alike = [*(a == b for a, b in zip(one, two, strict=False)), False]
    return alike.index(False) / max(len(alike) - 1, 1)
