"""Finding candidate terms in documents."""
