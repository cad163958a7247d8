"""Choosing the back end that runs a model."""

from transformers import AutoConfig
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.causal import CausalModel, is_causal
from taxo_platform.models.hub import ModelFiles
from taxo_platform.models.local import LocalModel
from taxo_platform.models.masked import MaskedModel
from taxo_platform.models.seq2seq import Seq2SeqModel


def load(files: ModelFiles, adapter: bytes | None = None) -> LocalModel:
    try:
        config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"{files.name!r} cannot be loaded: {str(error).strip().splitlines()[0]}") from None
    if is_causal(config) and not config.is_encoder_decoder:
        return CausalModel(files, adapter)
    # BART has a decoder too, but was pretrained on masks.
    if config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        if not config.is_encoder_decoder and not any("MaskedLM" in name for name in config.architectures or ()):
            raise UnavailableError(f"{files.name!r} has no trained head that fills masks. Name a language model.")
        return MaskedModel(files, adapter)
    return Seq2SeqModel(files, adapter)
