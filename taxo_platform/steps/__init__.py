"""The steps that every front calls. Each records a run, and publishes in one transaction or not at all."""
