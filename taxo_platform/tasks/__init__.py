"""The skills, and the tasks built on them. They take and give plain values, and need no database."""
