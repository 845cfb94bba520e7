"""A character-level transformer that learns a short text and continues a prompt.

Check it with `typedtorch check --all examples/language_model.py`.
"""

import argparse
import math

import typedtorch as torch
import typedtorch.nn.functional as F
from typedtorch import Float, Int64, Rank1, Rank2, Rank3, Tensor, nn

TEXT = (
    "a tensor has a dtype and a rank. weights are floats, indices are integers, "
    "and masks are booleans. mix them up and the job stops an hour after it started. "
    "check them first and it never has to. "
)
ALPHABET = sorted(set(TEXT))
CONTEXT = 24
WIDTH = 48
BATCH = 32


def encode(text: str) -> Tensor[Int64, Rank1]:
    return torch.tensor([ALPHABET.index(character) for character in text])


def decode(tokens: Tensor[Int64, Rank1]) -> str:
    return "".join(ALPHABET[token] for token in tokens.tolist())


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor[Float, Rank3]) -> Tensor[Float, Rank3]:
        query, key, value = self.project(self.norm(x)).chunk(3, dim=-1)
        scores = query @ key.transpose(1, 2) / math.sqrt(WIDTH)
        positions = torch.arange(x.shape[1])
        is_future = positions[None, :] > positions[:, None]
        x = x + scores.masked_fill(is_future, float("-inf")).softmax(dim=-1) @ value
        return x + self.feed_forward(x)


class LanguageModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.characters = nn.Embedding(len(ALPHABET), WIDTH)
        self.positions = nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.ModuleList([Block(), Block()])
        self.head = nn.Linear(WIDTH, len(ALPHABET))

    def forward(self, tokens: Tensor[Int64, Rank2]) -> Tensor[Float, Rank3]:
        x = self.characters(tokens) + self.positions(torch.arange(tokens.shape[1]))
        for block in self.blocks:
            x = block(x)
        return self.head(x)


def train(model: LanguageModel, steps: int, generator: torch.Generator) -> None:
    tokens = encode(TEXT * 2)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-3)
    for step in range(steps):
        starts = torch.randint(len(TEXT), (BATCH, 1), generator=generator)
        windows = tokens[starts + torch.arange(CONTEXT + 1)]
        logits = model(windows[:, :-1])
        loss = F.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        if step % 50 == 0 or step == steps - 1:
            print(f"step {step:3}  loss {loss.item():.2f}")


@torch.no_grad()
def sample(model: LanguageModel, prompt: str, length: int, generator: torch.Generator) -> str:
    tokens = encode(prompt)
    for _ in range(length):
        logits = model(tokens[None, -CONTEXT:])[0, -1]
        tokens = torch.cat([tokens, torch.categorical(logits * 2, 1, generator=generator)])
    return decode(tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a tiny language model and sample from it.")
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    generator = torch.seeded(args.seed)
    with torch.use_generator(generator):
        model = LanguageModel()
    train(model, args.steps, generator)
    print(sample(model, "a tensor ", 120, generator))


if __name__ == "__main__":
    main()
