"""Great Expectations suites that staged results must pass before they are published."""
