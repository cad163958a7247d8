"""The models that are used when none is named."""

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# On a CPU these run in 8 bits, which was measured to cost them next to nothing. Other models may suffer from it.
QUANTISED_ENCODERS = (ENGLISH_ENCODER, MULTILINGUAL_ENCODER)
# At effort `best`, a larger encoder's vectors are joined to those of the first.
SECOND_ENCODER = {ENGLISH_ENCODER: "sentence-transformers/all-mpnet-base-v2"}
# With more concepts than this, that would take longer than anybody waits.
SECOND_ENCODER_UP_TO = {"cpu": 30_000, "cuda": 1_000_000}
PAPER_ENCODER = "sentence-transformers/allenai-specter"

# How the name of a model on an OpenAI-compatible server begins.
SERVER = "server:"

# By device. Choosing among given parents gains little from size; recalling names gains much.
SCORING_MODEL = {"cpu": "HuggingFaceTB/SmolLM2-360M-Instruct", "cuda": "HuggingFaceTB/SmolLM3-3B"}
GENERATING_MODEL = {"cpu": "HuggingFaceTB/SmolLM2-1.7B-Instruct", "cuda": "HuggingFaceTB/SmolLM3-3B"}
JUDGING_MODEL = dict.fromkeys(("cpu", "cuda"), "google/flan-t5-large")
TUNING_MINUTES = {"cpu": 10.0, "cuda": 30.0}


def encoder_for(language: str) -> str:
    return ENGLISH_ENCODER if language.lower().split("-")[0] == "en" else MULTILINGUAL_ENCODER
