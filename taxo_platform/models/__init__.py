"""Encoders, language models, their tuning and their files. Nothing here needs a database."""

import os

# Read when huggingface_hub is imported, which this package is the first to do.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
