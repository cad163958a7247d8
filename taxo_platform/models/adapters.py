"""LoRA adapters, as the bytes of one safetensors file."""

from typing import Any

import safetensors.torch
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from torch.nn import Linear
from transformers.pytorch_utils import Conv1D

_RANK = 16
_FIRST_MATRIX = ".lora_A.weight"
_PREFIX = "base_model.model."


def attach(network: Any, adapter: bytes | None = None) -> Any:
    """The network with a trainable adapter on it: a saved one, or a new one that changes nothing yet."""
    if adapter is None:
        return get_peft_model(network, _config(_upper_layers(network), _RANK))
    weights = safetensors.torch.load(adapter)
    firsts = {name: matrix for name, matrix in weights.items() if name.endswith(_FIRST_MATRIX)}
    layers = [name.removeprefix(_PREFIX).removesuffix(_FIRST_MATRIX) for name in firsts]
    adapted = get_peft_model(network, _config(layers, len(next(iter(firsts.values())))))
    set_peft_model_state_dict(adapted, weights)
    return adapted


def weights_of(adapted: Any) -> dict[str, torch.Tensor]:
    weights = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    return {name: matrix.detach().cpu().clone() for name, matrix in weights.items()}


def _config(layers: list[str], rank: int) -> LoraConfig:
    return LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers)


def _upper_layers(network: Any) -> list[str]:
    """On a CPU only the upper half is adapted, so that gradients need not travel through the lower."""
    head = network.get_output_embeddings()
    layers = [n for n, module in network.named_modules() if isinstance(module, Linear | Conv1D) and module is not head]
    return layers[len(layers) // 2 :] if network.device.type == "cpu" else layers
