"""Many token sequences as one, in which a shared beginning stands once.

Each token attends to its own ancestors alone and has its depth as its position, so the model computes what
it would for each sequence by itself.
"""

from collections.abc import Sequence

import torch

_ROOT = -1


class TokenTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._above: list[int] = []
        self._nodes: dict[tuple[int, int], int] = {}
        # For each token to be scored: the node that predicts it, the token, and its continuation's number.
        self._targets: list[tuple[int, int, int]] = []
        self.continuations = 0

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, prompt: Sequence[int], continuation: Sequence[int]) -> None:
        sequence, node = [*prompt, *continuation], _ROOT
        # The last token is predicted, and predicts nothing.
        for depth, token in enumerate(sequence[:-1]):
            if (node, token) not in self._nodes:
                self._nodes[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.depths.append(depth)
                self._above.append(node)
            node = self._nodes[node, token]
            if depth >= len(prompt) - 1:
                self._targets.append((node, sequence[depth + 1], self.continuations))
        self.continuations += 1

    def log_probabilities(self, model: torch.nn.Module) -> torch.Tensor:
        """The summed log-probability of each continuation, in the order they were added."""
        weights = next(model.parameters())
        nodes, tokens, owners = torch.tensor(self._targets, device=weights.device).T
        kept, positions = nodes.unique(return_inverse=True)
        inputs = {"input_ids": torch.tensor([self.tokens], device=weights.device)}
        if self.depths[-1] < len(self) - 1:
            inputs["position_ids"] = torch.tensor([self.depths], device=weights.device)
            inputs["attention_mask"] = self._mask(weights.dtype).to(weights.device)
        logits = model(**inputs, logits_to_keep=kept, use_cache=False).logits[0]
        if len(logits) > len(kept):
            # Some architectures accept `logits_to_keep` and ignore it.
            logits = logits[kept]
        chosen = logits.float().log_softmax(-1)[positions, tokens]
        return chosen.new_zeros(self.continuations).index_add(0, owners, chosen)

    def _mask(self, precision: torch.dtype) -> torch.Tensor:
        visible = torch.eye(len(self), dtype=torch.bool).numpy()
        for node, above in enumerate(self._above):
            if above != _ROOT:
                visible[node] |= visible[above]
        hidden = torch.from_numpy(~visible)[None, None]
        return torch.zeros(hidden.shape, dtype=precision).masked_fill(hidden, torch.finfo(precision).min)
