"""Mistakes around transformers, found by `typedtorch check examples/huggingface`.

Each function raises when it is called, the last two only where there is a GPU.
"""

import torch
from transformers import AutoTokenizer, BertForSequenceClassification

CHECKPOINT = "google-bert/bert-base-uncased"
REVIEWS = ["a fine film", "two hours too long"]

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(CHECKPOINT)
model = BertForSequenceClassification.from_pretrained(CHECKPOINT, num_labels=2).to(device)


def lists_instead_of_tensors() -> None:
    batch = tokenizer(REVIEWS, padding=True)
    print(model(**batch).logits)  # error: torch-dtype


def float_class_labels() -> None:
    batch = tokenizer(REVIEWS, padding=True, return_tensors="pt").to(device)
    labels = torch.tensor([1.0, 0.0], device=device)
    print(model(**batch, labels=labels).loss)  # error: torch-dtype


def batch_left_on_the_cpu() -> None:
    batch = tokenizer(REVIEWS, padding=True, return_tensors="pt")
    print(model(**batch).logits)  # error: torch-device


def logits_left_on_the_gpu() -> None:
    batch = tokenizer(REVIEWS, padding=True, return_tensors="pt").to(device)
    with torch.no_grad():
        print(model(**batch).logits.numpy())  # error: torch-device
