"""Seed-guided construction: expand each level of a small taxonomy, then place each new term."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.graph import levels
from taxo_platform.domain.proposals import Proposal
from taxo_platform.domain.text import variant_key
from taxo_platform.tasks.expansion.seeds import Expander, Member, SeedSet
from taxo_platform.tasks.growth import family
from taxo_platform.tasks.placement.catalogue import Catalogue
from taxo_platform.tasks.placement.placer import Placer

# Each family costs a round of generation.
MAX_FAMILIES = 100
_ALTERNATIVES = 5
# A parent in whose lists a term never came up keeps this much of a say beside one that always listed it.
_UNLISTED_SHARE = 0.03


@dataclass
class _Find:
    """A new term, as each family of one level found it."""

    by_parent: dict[str | None, Member] = field(default_factory=dict)

    @property
    def best(self) -> Member:
        return max(self.by_parent.values(), key=lambda member: member.confidence)


def construct(placer: Placer, expander: Expander, top: int, *, whole_levels: bool = False) -> list[Proposal]:
    """Up to `top` proposals for each level. With `whole_levels` a level is one set of seeds, as in the paper."""
    catalogue = placer.catalogue
    layers = _layers(catalogue)
    if not 0 < sum(map(len, layers[:-1])) <= MAX_FAMILIES:
        raise InputError(
            f"A seed taxonomy needs at least two concepts, and at most {MAX_FAMILIES} above its lowest level. "
            "Grow one branch of a larger taxonomy with `taxo expand --taxonomy NAME --concept ID`."
        )
    finds: dict[int, dict[str, _Find]] = {}
    for level in range(1, len(layers)):
        finds[level] = defaultdict(_Find)
        families = list(_families(catalogue, layers, level, whole_levels))
        wanted = min(top, -(-2 * top // len(families)))
        for parent, seed_set in families:
            for member in expander.expand(seed_set, wanted, catalogue.named):
                finds[level][variant_key(member.label)].by_parent[parent] = member
    proposals = []
    for level, found in finds.items():
        own = [find for key, find in found.items() if _level_of(key, finds) == level]
        placed = _placed(placer, own, level, layers[level - 1], keep_order=whole_levels)
        for rank, proposal in enumerate(sorted(placed, key=lambda proposal: -proposal.confidence)[:top], 1):
            proposals.append(replace(proposal, evidence={**proposal.evidence, "rank": rank}))
    return proposals


def _layers(catalogue: Catalogue) -> list[list[str | None]]:
    """The ids at each level. Several roots stand at level 1, under a root that is not there."""
    layers: dict[int, list[str | None]] = defaultdict(list)
    for concept_id, level in levels(catalogue.parents).items():
        layers[level].append(concept_id)
    found = list(layers.values())
    return found if len(found[0]) == 1 else [[None], *found]


def _families(
    catalogue: Catalogue, layers: Sequence[Sequence[str | None]], level: int, whole_level: bool
) -> Iterator[tuple[str | None, SeedSet]]:
    if whole_level or level == 1:
        root = layers[0][0]
        yield root, family(catalogue, root, [concept_id for concept_id in layers[level] if concept_id])
        return
    for parent in filter(None, layers[level - 1]):
        yield parent, family(catalogue, parent, catalogue.children(parent))


def _level_of(key: str, finds: dict[int, dict[str, _Find]]) -> int:
    """A term that is listed under some concept is finer than that concept, so the deeper level has it."""
    return max(level for level, found in finds.items() if key in found)


def _placed(
    placer: Placer, finds: Sequence[_Find], level: int, above: Sequence[str | None], *, keep_order: bool
) -> list[Proposal]:
    terms = [Term(f"{level}.{number}", find.best.label) for number, find in enumerate(finds, 1)]
    among = [concept_id for concept_id in above if concept_id]
    placements = placer.place(terms, len(among), among) if among and terms else [Proposal(t, 1.0) for t in terms]
    proposals = []
    for find, placement in zip(finds, placements, strict=True):
        shares = {parent: member.share for parent, member in find.by_parent.items()}
        odds = [(a.confidence + 1e-3) * (shares.get(a.id, 0) + _UNLISTED_SHARE) for a in placement.alternatives]
        # A proposal is right if the term belongs at this level, and then if its parent is right.
        scale = find.best.confidence / (max(odds, default=1) if keep_order else sum(odds) or 1)
        parents = [
            replace(a, confidence=round(o * scale, 4)) for a, o in zip(placement.alternatives, odds, strict=True)
        ]
        parents = sorted(parents, key=lambda parent: -parent.confidence)[:_ALTERNATIVES]
        confidence = parents[0].confidence if parents else find.best.confidence
        evidence = {**find.best.evidence, "level": level}
        proposals.append(Proposal(placement.term, confidence, tuple(parents), generated=True, evidence=evidence))
    return proposals
