from sqlalchemy import event

from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.hub import locate


def test_linking_a_new_taxonomy_beside_others_does_not_compare_all_pairs(workspace, zoo, as_file, animals):
    context, unseen, plans = workspace._context, f"{zoo} unseen", []
    workspace.ingest(as_file(animals), unseen, catch_up=False)
    embeddings = context.embeddings(locate(ENGLISH_ENCODER))

    def explain(connection, cursor, statement, parameters, *_):
        if statement.startswith(("MERGE", "DELETE")):
            plans.append(str(cursor.execute(f"EXPLAIN {statement}", parameters).fetchall()))

    with context.database.connection() as connection:
        event.listen(connection, "before_cursor_execute", explain)
        embeddings.link(connection, unseen, {str(number): "owl" for number in range(2000)})
    assert len(plans) == 2 and not any("Nested Loop" in plan for plan in plans)
