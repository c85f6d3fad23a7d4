"""Trains a small GPT on random tokens. `bad` adds one token to its vocabulary."""

import sys

import torch
from torch import Tensor, nn

VOCABULARY = {"good": 50_304, "bad": 50_305}[sys.argv[1]]
WIDTH, HEADS, LAYERS = 1024, 16, 6


class Gpt(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        block = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.0, "gelu", batch_first=True)
        self.blocks = nn.TransformerEncoder(block, LAYERS)
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        hidden = self.blocks(self.embed(tokens), mask, is_causal=True)
        return self.head(hidden)


torch.manual_seed(0)
with torch.device("cuda"):
    model = Gpt().bfloat16()
    mask = nn.Transformer.generate_square_subsequent_mask(1024, dtype=torch.bfloat16)
    batches = torch.randint(50_000, (20, 8, 1025))
optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
for batch in batches:
    logits = model(batch[:, :-1], mask)
    loss = nn.functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    loss.item()
