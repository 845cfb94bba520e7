import argparse
import random

from bert_pytorch import BERT
from bert_pytorch.dataset import BERTDataset, WordVocab
from bert_pytorch.trainer import BERTTrainer
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser()
parser.add_argument("--hidden", type=int, default=18)
parser.add_argument("--layers", type=int, default=2)
parser.add_argument("--heads", type=int, default=3)
parser.add_argument("--seq_len", type=int, default=13)
parser.add_argument("--batch_size", type=int, default=5)
args = parser.parse_args([])

words = ["the", "a", "cat", "dog", "sat", "ran", "on", "under", "mat", "tree", "today"]
lines = [
    " ".join(random.choices(words, k=5)) + " \t " + " ".join(random.choices(words, k=4)) + "\n"
    for _ in range(10)
]
with open("corpus.txt", "w") as file:
    file.writelines(lines)

vocab = WordVocab(lines)
loader = DataLoader(
    BERTDataset("corpus.txt", vocab, seq_len=args.seq_len), batch_size=args.batch_size
)
bert = BERT(len(vocab), hidden=args.hidden, n_layers=args.layers, attn_heads=args.heads)
trainer = BERTTrainer(bert, len(vocab), loader, loader)
trainer.train(0)
trainer.test(0)
