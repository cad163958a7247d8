"""What two texts alone say about one being a kind of the other."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from taxo_platform.domain.text import head_word
from taxo_platform.tasks.placement.shortlists import Options, stacked
from taxo_platform.tasks.placement.texts import Texts, Words

_WORDING = (
    *("ends_with_it", "starts_with_it", "holds_it", "ends_with_its_letters", "same_head", "head_ends_with_its_head"),
    *("same_first_word", "one_word_swapped", "only_numbers_added", "has_number", "size", "letters"),
)
_PAIRS_PER_BLOCK = 10_000


def pair_features(below: Texts, children: np.ndarray, above: Texts, parents: np.ndarray) -> dict[str, np.ndarray]:
    """For rows of the two texts, in arrays that broadcast together. Each measure is taken in both directions."""
    children, parents = np.broadcast_arrays(children, parents)
    parts = (slice(start, start + _PAIRS_PER_BLOCK) for start in range(0, children.size, _PAIRS_PER_BLOCK))
    blocks = [_measures(below.take(children.flat[part]), above.take(parents.flat[part])) for part in parts]
    return {name: np.concatenate([block[name] for block in blocks]).reshape(children.shape) for name in blocks[0]}


def with_none(features: Mapping[str, np.ndarray], of_term: Mapping[str, np.ndarray] | None = None) -> Options:
    """The candidates, and after them the option that none of them is right."""
    padded = {name: np.pad(values, ((0, 0), (0, 1))) for name, values in features.items()}
    width = next(iter(padded.values())).shape[1]
    padded["none"] = np.arange(width) == width - 1
    return Options(*stacked(padded | {name: values[:, None] for name, values in (of_term or {}).items()}))


def _measures(children: Texts, parents: Texts) -> dict[str, np.ndarray]:
    def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", first, second)

    def share(part: sparse.csr_matrix, whole: sparse.csr_matrix) -> np.ndarray:
        return part.multiply(whole).getnnz(axis=1) / np.maximum(part.getnnz(axis=1), 1)

    found = {
        "label": cosine(children.label_vectors, parents.label_vectors),
        "whole": cosine(children.whole_vectors, parents.whole_vectors),
    }
    for side, own, other in (("child", children, parents), ("parent", parents, children)):
        wording = list(map(_wording, own.label_words, other.label_words))
        measures = {
            "whole_to_label": cosine(own.whole_vectors, other.label_vectors),
            "has_its_letters": share(other.label_grams, own.label_grams),
            "has_its_words": share(other.label_counts, own.label_counts),
            "whole_has_its_words": share(other.label_counts, own.whole_counts),
            "defined": np.array(list(map(bool, own.definition_words))),
            **dict(zip(_WORDING, np.array(wording, np.float32).T, strict=True)),
        }
        found |= {f"{side}.{name}": values for name, values in measures.items()}
    return found


def _wording(own: Words, other: Words) -> tuple[float, ...]:
    text, part = f" {' '.join(own)} ", f" {' '.join(other)} "
    longer, added = len(text) > len(part), set(own) - set(other)
    head, other_head = head_word(own), head_word(other)
    return (
        longer and text.endswith(part),
        longer and text.startswith(part),
        longer and part in text,
        longer and text.endswith(part[1:]),
        head == other_head,
        head.endswith(other_head),
        own[:1] == other[:1],
        len(own) == len(other) > 1 == len(added),
        bool(added) and not any(word.isalpha() and len(word) > 2 for word in added),
        not all(map(str.isalpha, own)),
        len(own) ** 0.5,
        len(text) ** 0.5,
    )
