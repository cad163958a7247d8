"""A mean-pooled BERT encoder in 8-bit integers on ONNX Runtime, for CPUs.

ONNX Runtime's own quantiser takes one scale for a whole batch, so that a text's vector would depend on its company.
Here each token has a scale of its own. The graph is made from the safetensors file in a tenth of a second.
"""

import json
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer

_LARGEST = 127
_ZERO = np.uint8(128)
_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = ("BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention")
# A value of the graph in 8 bits, and each token's scale.
Quantised = tuple[str, str]


class QuantisedBert:
    # So few that a layer's values stay in the processor's cache.
    tokens_per_batch = 512

    def __init__(self, folder: Path, max_tokens: int) -> None:
        config, weights = json.loads((folder / "config.json").read_bytes()), load_file(folder / "model.safetensors")
        self.dimension: int = config["hidden_size"]
        # A batch for each thread is quicker than all threads on one batch.
        self.threads = torch.get_num_threads()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        self._words = weights["embeddings.word_embeddings.weight"]
        first_segment = weights["embeddings.token_type_embeddings.weight"][0]
        self._positions = weights["embeddings.position_embeddings.weight"] + first_segment
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        capabilities = torch.cpu.get_capabilities()
        if not (capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")):
            # On other x86 processors, the quickest way to multiply overflows.
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            _Graph(config, weights).model(),
            options,
            providers=["CPUExecutionProvider"],
            # The fused operator takes five times as long as its parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def tokens(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]

    def pooled(self, tokens: list[list[int]]) -> np.ndarray:
        embedded = self._words[np.array(tokens)] + self._positions[: len(tokens[0])]
        return self._session.run(None, {"embedded": embedded})[0].mean(axis=1)


class _Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        self._config, self._weights, self._names = config, weights, map(str, count())
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def model(self) -> bytes:
        hidden = self._normalised("embedded", "embeddings")
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{layer}")
        shape = ["texts", "tokens", self._config["hidden_size"]]
        start, end = ([helper.make_tensor_value_info(n, TensorProto.FLOAT, shape)] for n in ("embedded", hidden))
        graph = helper.make_graph(self._nodes, "bert", start, end, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=10).SerializeToString()

    def _layer(self, hidden: str, at: str) -> str:
        parts, small = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")], self._quantised(hidden)
        attended = self._node(
            "MultiHeadAttention",
            *(self._product(small, part) for part in parts),
            np.concatenate([self._weights[f"{part}.bias"] for part in parts]),
            num_heads=self._config["num_attention_heads"],
        )
        hidden = self._added(attended, hidden, f"{at}.attention.output")
        wide = self._product(self._quantised(hidden), f"{at}.intermediate.dense")
        activated = self._node("BiasGelu", wide, self._weights[f"{at}.intermediate.dense.bias"])
        return self._added(activated, hidden, f"{at}.output")

    def _added(self, value: str, residual: str, at: str) -> str:
        product = self._product(self._quantised(value), f"{at}.dense")
        dense = self._node("Add", product, self._weights[f"{at}.dense.bias"])
        return self._normalised(self._node("Add", dense, residual), at)

    def _normalised(self, value: str, at: str) -> str:
        learned = (self._weights[f"{at}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._node("LayerNormalization", value, *learned, epsilon=self._config["layer_norm_eps"])

    def _quantised(self, value: str) -> Quantised:
        largest = self._node("ReduceMax", self._node("Abs", value), axes=[-1])
        return self._node("QuantizeLinear", self._node("Div", value, largest), np.float32(1 / _LARGEST), _ZERO), largest

    def _product(self, value: Quantised, at: str) -> str:
        weight, (small, largest) = self._weights[f"{at}.weight"].T, value
        scales = np.abs(weight).max(axis=0) / _LARGEST
        rounded, no_offsets = np.round(weight / scales).astype(np.int8), np.zeros(len(scales), np.int8)
        unit = self._node("MatMulIntegerToFloat", small, rounded, np.float32(1 / _LARGEST), scales, _ZERO, no_offsets)
        return self._node("Mul", unit, largest)

    def _node(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names, output = [i if isinstance(i, str) else self._constant(i) for i in inputs], next(self._names)
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, values: np.ndarray | np.generic) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(values), next(self._names)))
        return self._constants[-1].name
