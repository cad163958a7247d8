// Each kind of proposal in words, from the labels of what it names.

export function headline({ kind, label, concept_label }) {
  return ["concept", "type", "synonym"].includes(kind) ? label : concept_label;
}

export function subline({ kind, parent_label, concept_label, relation, target_label }) {
  const parents = parent_label.join(" and ");
  return {
    concept: parents ? `under ${parents}` : "has no parent",
    type: `is an instance of ${parents}`,
    edge: `goes under ${parents}`,
    move: `moves ${target_label ? `from ${target_label} ` : ""}to ${parents}`,
    synonym: `is another name of ${concept_label}`,
    relation: `${relation} ${target_label}`,
    merge: `merges into ${target_label}`,
    obsoletion: target_label ? `becomes obsolete, replaced by ${target_label}` : "becomes obsolete",
  }[kind];
}
