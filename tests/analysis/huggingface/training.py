import torch
import transformers
from torch import nn
from torch.utils.data import DataLoader, Dataset
from transformers import AutoTokenizer, BertForSequenceClassification, Trainer, TrainingArguments

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
tokenizer = AutoTokenizer.from_pretrained(BERT)
FIXED = {"padding": "max_length", "truncation": True, "max_length": 6}
options = TrainingArguments(OUTPUT, max_steps=1, report_to=[], save_strategy="no", optim="sgd")


class Texts(Dataset):
    def __init__(self, label):
        self.encodings = tokenizer(["a b", "c", "b", "a"], **FIXED)
        self.label = label

    def __len__(self):
        return 4

    def __getitem__(self, index):
        sample = {key: torch.tensor(rows[index]) for key, rows in self.encodings.items()}
        return sample | {"labels": torch.tensor(self.label)}


def classifier():
    return BertForSequenceClassification.from_pretrained(BERT, num_labels=3)


# %% a loop of one's own
model = classifier().to(device)
for batch in DataLoader(Texts(1), batch_size=2):
    ids, labels = batch["input_ids"], batch["labels"]
    model(ids.to(device), labels=labels.to(device)).loss.backward()
    model(ids.to(device), labels=labels)  # raises


# %% samples that are batches of one
class Wrapped(Texts):
    def __getitem__(self, index):
        return tokenizer("a b", return_tensors="pt", **FIXED)


for batch in DataLoader(Wrapped(1), batch_size=2):
    ids = batch["input_ids"]
    classifier()(**batch)  # raises

# %% the collators
samples = [{**tokenizer(text), "label": 1} for text in ("a b", "c")]
batch = transformers.DataCollatorWithPadding(tokenizer)(samples)
ids, mask = batch["input_ids"], batch["attention_mask"]  # unsized
labels = batch["labels"]
classifier().to(device)(**batch)  # raises
samples = [{"input_ids": tokenizer.encode(text), "labels": [1, 0, 1]} for text in ("a b", "c")]
labels = transformers.DataCollatorForTokenClassification(tokenizer)(samples)["labels"]  # unsized
labels = transformers.DataCollatorForSeq2Seq(tokenizer)(samples)["labels"]  # unsized
samples = [tokenizer(text) for text in ("a b", "c")]
labels = transformers.DataCollatorForLanguageModeling(tokenizer)(samples)["labels"]  # unsized
samples = [{"x": torch.ones(3).double(), "y": [1, 2], "label": 0.5, "name": "a"}] * 2
batch = transformers.DefaultDataCollator()(samples)
x, y, labels = batch["x"], batch["y"], batch["labels"]

# %% a trainer gives the model its batches, and leaves it on the GPU
model = classifier()
Trainer(model, options, train_dataset=Texts(1), processing_class=tokenizer).train()
model(**tokenizer("a b", return_tensors="pt"))  # raises
Trainer(classifier(), options, train_dataset=Texts(1.0)).train()  # raises


# %% a loss of one's own
class Weighted(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        labels = inputs.pop("labels")  # unsized
        logits = model(**inputs).logits  # inexact
        return nn.functional.cross_entropy(logits, labels, torch.ones(3))  # raises


Weighted(model=classifier(), args=options, train_dataset=Texts(1)).train()


# %% a module of one's own is given only the columns that it names
class Bag(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(20, 3)
        self.bias = torch.zeros(3)

    def forward(self, input_ids, labels):
        ids = input_ids  # unsized
        return (self.table(ids).sum(1) + self.bias,)  # raises


Trainer(Bag(), options, train_dataset=Texts(1)).train()
