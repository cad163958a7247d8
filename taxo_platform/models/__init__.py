"""Encoders, language models, their tuning and their files. Nothing here needs a database."""
