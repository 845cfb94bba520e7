import argparse
import random

from word2vec.trainer import Word2VecTrainer

parser = argparse.ArgumentParser()
parser.add_argument("--dimension", type=int, default=12)
parser.add_argument("--negatives", type=int, default=3)
parser.add_argument("--batch-size", type=int, default=5)
args = parser.parse_args([])

with open("pairs.txt", "w") as file:
    for _ in range(20):
        words = [random.randrange(30) for _ in range(args.negatives + 2)]
        print(*words, 1.0, file=file)

trainer = Word2VecTrainer(
    "pairs.txt",
    "vectors",
    side_num=0,
    neg_num=args.negatives,
    sentences_count=10,
    emb_size=[30],
    emb_dimension=args.dimension,
    batch_size=args.batch_size,
    iterations=1,
)
trainer.dataloader.num_workers = 0
trainer.dataloader.dataset.sample_size = 20
trainer.train()
