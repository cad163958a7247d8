"""Carrying accepted proposals over to a release, in the transaction that publishes it."""

from sqlalchemy import Connection

from taxo_platform.domain.decisions import Addition, RefusedError
from taxo_platform.domain.errors import InputError
from taxo_platform.domain.reconciling import reconciled
from taxo_platform.store.database import run
from taxo_platform.store.review import curation, expanded, ledger, names
from taxo_platform.store.review.minting import Mint
from taxo_platform.store.review.references import repoint


def reconcile(connection: Connection, taxonomy: str, release: int) -> dict[str, float]:
    """Gives how many accepted proposals the release has merged, and how many are flagged."""
    curation.take_turn(connection, taxonomy)
    additions = expanded.additions(connection, "taxonomy = :taxonomy AND state <> 'merged'", taxonomy=taxonomy)
    if not additions:
        return {}
    names.bring_up_to_date(connection, taxonomy)
    ledger.withdraw(connection, taxonomy, [addition.proposal_id for addition in additions])
    query = "SELECT before, after FROM taxo.changes WHERE (taxonomy, release, kind) = (:name, :release, 'id_changed')"
    changed_ids = {row.before: row.after for row in run(connection, query, name=taxonomy, release=release)}
    followed = [addition.renamed(changed_ids) for addition in additions]
    graph = expanded.neighbourhood(
        connection,
        taxonomy,
        {id_ for a in followed for id_ in (*a.named, a.concept_id) if id_},
        [a.label for a in followed if a.kind == "concept"],
    )
    # Which concept is retired is known only once new concepts are matched, so the namesakes' children come too.
    retired = {id_ for a in followed for id_ in a.retired}
    retired.update(twin for a in followed if a.concept_id in retired for twin in graph.named(a.label))
    if retired:
        for concept in expanded.neighbourhood(connection, taxonomy, (), retired=sorted(retired)).concepts.values():
            graph.put(concept)
    mint = Mint(connection, taxonomy)

    def another_id(addition: Addition) -> str:
        try:
            new_id = mint.id_for(addition)
        except RefusedError as refusal:
            raise InputError(f"The release takes the id of the accepted {addition.label!r}. {refusal}") from None
        statement = "UPDATE taxo_store.proposals SET new_id = :new_id WHERE id = :id"
        run(connection, statement, new_id=new_id, id=addition.proposal_id)
        return new_id

    fitted, links, new_ids = reconciled(additions, graph, changed_ids, another_id)
    mint.close()
    ledger.enter(connection, taxonomy, fitted, links, graph)
    repoint(connection, "taxo_store.proposals", taxonomy, new_ids)
    return {
        "accepted_merged": sum(addition.state == "merged" for addition in fitted),
        "accepted_flagged": sum(addition.flag is not None for addition in fitted),
    }
