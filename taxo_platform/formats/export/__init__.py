"""Writing a taxonomy with its accepted edits: into a copy of its source where that can be done, or else afresh."""
