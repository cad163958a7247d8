"""Each check is a query for the rows at fault. `{batch}` is the staged table; `$name` is another one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    name: str
    faults: str
    blocks: bool = True


@dataclass(frozen=True)
class Suite:
    name: str
    checks: tuple[Check, ...]


_LINKS = "(SELECT id, level, obsolete, external, unnest(parents) AS parent_id FROM {batch}) c"

RELEASE = Suite(
    "concepts",
    (
        Check("unique_ids", "SELECT id, count(*) AS copies FROM {batch} GROUP BY id HAVING count(*) > 1"),
        Check("labels_present", "SELECT id FROM {batch} WHERE btrim(label) = '' OR id = ''"),
        Check(
            "parents_exist",
            f"""SELECT c.id, c.parent_id FROM {_LINKS}
                WHERE NOT EXISTS (SELECT FROM $concepts p WHERE p.id = c.parent_id)""",
        ),
        # Only the publisher can mend such a link. Placement looks past them, and never proposes an obsolete parent.
        Check(
            "parents_not_obsolete",
            f"""SELECT c.id, c.parent_id FROM {_LINKS} JOIN $concepts p ON p.id = c.parent_id
                WHERE p.obsolete AND NOT c.obsolete AND NOT c.external""",
            blocks=False,
        ),
        # Levels that rise along every link prove that there is no cycle, in one pass and with no recursion.
        Check(
            "no_cycle",
            f"""SELECT c.id, c.parent_id FROM {_LINKS} JOIN $concepts p ON p.id = c.parent_id
                WHERE (p.level < c.level) IS NOT TRUE""",
        ),
    ),
)

_PARENTS = """(SELECT DISTINCT taxonomy, id, label, unnest(
                   parent_id || ARRAY(SELECT a ->> 'id' FROM jsonb_array_elements(alternatives) a)) AS parent_id
               FROM {batch} WHERE parent_id IS NOT NULL AND taxonomy IS NOT NULL) b"""
_SAME_CONCEPT = "c.taxonomy = (SELECT min(taxonomy) FROM $proposals) AND c.id = b.parent_id"

PROPOSALS = Suite(
    "proposals",
    (
        Check("unique_ids", "SELECT term_id, count(*) AS copies FROM {batch} GROUP BY term_id HAVING count(*) > 1"),
        Check(
            "terms_accounted_for",
            """SELECT term_id, b.id IS NOT NULL AS proposed
               FROM (SELECT id, term_id FROM {batch}) b
               FULL JOIN (SELECT term_id, true AS given FROM $terms) t USING (term_id)
               WHERE b.id IS NULL OR t.given IS NULL""",
        ),
        Check(
            "parents_exist",
            f"""SELECT b.label, b.parent_id FROM {_PARENTS}
                WHERE NOT EXISTS (SELECT FROM taxo.expanded_concepts c WHERE {_SAME_CONCEPT})
                  AND NOT EXISTS (SELECT FROM $proposals p WHERE 'proposal:' || p.id = b.parent_id)""",
        ),
        Check(
            "parents_not_obsolete",
            f"""SELECT b.label, b.parent_id FROM {_PARENTS}
                JOIN taxo.expanded_concepts c ON {_SAME_CONCEPT} WHERE c.obsolete""",
        ),
        # An existing concept never hangs under a new one, so a cycle could only run through the batch itself.
        Check(
            "no_cycle",
            """SELECT label FROM (
                   WITH RECURSIVE links AS (
                       SELECT 'proposal:' || id AS id, parent_id, label FROM {batch}
                       WHERE starts_with(parent_id, 'proposal:')
                   ), walk AS (
                       SELECT * FROM links
                       UNION SELECT w.id, l.parent_id, w.label FROM walk w JOIN links l ON l.id = w.parent_id
                   ) SELECT * FROM walk
               ) reached WHERE id = parent_id""",
        ),
        Check(
            "sane_confidences",
            """SELECT label, CAST(confidence AS text) FROM {batch}
               WHERE confidence NOT BETWEEN 0 AND 1 OR EXISTS (
                   SELECT FROM (
                       SELECT value, lag(value, 1, 1.0) OVER (ORDER BY rank) AS above
                       FROM jsonb_array_elements(alternatives) WITH ORDINALITY AS a(parent, rank),
                            CAST(parent ->> 'confidence' AS float) AS value
                   ) ranked WHERE (value BETWEEN 0 AND above) IS NOT TRUE
               )""",
        ),
    ),
)
