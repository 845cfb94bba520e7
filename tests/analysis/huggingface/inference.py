import torch
from torch import nn
from transformers import (
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BertForSequenceClassification,
    BertModel,
)

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
tokenizer = AutoTokenizer.from_pretrained(BERT)
FIXED = {"padding": "max_length", "truncation": True, "max_length": 6}

# %% what a tokenizer gives
encoding = tokenizer(["a b", "c"], return_tensors="pt", **FIXED)
ids, mask = encoding["input_ids"], encoding.attention_mask
types = tokenizer("a", "b", return_tensors="pt", **FIXED)["token_type_ids"]
ids = tokenizer("a b c", return_tensors="pt").input_ids  # unsized
ids = tokenizer(["a", "b"], is_split_into_words=True, return_tensors="pt").input_ids  # unsized
ids = tokenizer("a", pad_to_multiple_of=4, return_tensors="pt", padding=True).input_ids  # unsized
ids = tokenizer.encode("a b", return_tensors="pt", **FIXED)
ids = torch.tensor(tokenizer.encode("a b", **FIXED))
ids = torch.tensor(tokenizer(["a", "b", "c"], **FIXED)["input_ids"])
ids = torch.tensor(tokenizer(["a b c"], return_overflowing_tokens=True).input_ids)  # inexact
samples = [tokenizer("a"), tokenizer("a b")]
ids = tokenizer.pad(samples, return_tensors="pt").input_ids  # unsized
mask.mean()  # raises

# %% an encoding is moved in place, or entry by entry
model = AutoModelForSequenceClassification.from_pretrained(BERT, num_labels=3, dtype=torch.float32)
model.to(device)
encoding = tokenizer(["a b", "c"], return_tensors="pt", **FIXED)
model(**encoding)  # raises
logits = model(**{key: value.to(device) for key, value in encoding.items()}).logits
model(**{key: value for key, value in encoding.items() if key != "token_type_ids"})  # raises
encoding.to(model.device)
logits = model(**encoding)["logits"]
loss, logits = model(**encoding, labels=torch.tensor([0, 1], device=device))[:2]
logits.numpy()  # raises
logits.cpu().numpy()  # raises
with torch.no_grad():
    model(**encoding).logits.cpu().numpy()

# %% a model stays on the CPU until it is moved
model = AutoModel.from_pretrained(BERT)
encoding = tokenizer("a b", return_tensors="pt").to(device)
model(**encoding)  # raises
states = model.to(device).float()(**encoding).last_hidden_state  # unsized

# %% what is no tensor
model = AutoModelForSequenceClassification.from_pretrained(BERT)
model(**tokenizer("a b"))  # raises
model(tokenizer("a b", return_tensors="pt"))  # raises


# %% a model inside a module
class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.bert = BertModel.from_pretrained(BERT)
        self.head = nn.Linear(8, 2)

    def forward(self, ids, mask):
        _, pooled = self.bert(ids, attention_mask=mask, return_dict=False)  # unsized
        return self.head(pooled)

    def mean(self, ids):
        return self.bert(ids)[0].mean(3)  # raises


encoding = tokenizer(["a b", "c"], return_tensors="pt", **FIXED).to(device)
classifier = Classifier().to(device).float()
scores = classifier(encoding["input_ids"], encoding["attention_mask"])
classifier.mean(encoding["input_ids"])

# %% through its parts, a model may be frozen or changed
ids = tokenizer("a b", return_tensors="pt", **FIXED).input_ids
model = BertForSequenceClassification.from_pretrained(BERT, num_labels=3)
model.classifier = nn.Linear(8, 5)
logits = model(ids).logits  # inexact
logits + torch.ones(5)
model = BertModel.from_pretrained(BERT)
for part in model.children():
    for parameter in part.parameters():
        parameter.requires_grad = False
model(ids)[0].numpy()
model = BertModel.from_pretrained(BERT)
for parameter in model.parameters():
    parameter.requires_grad = False
model(ids)[0].numpy()

# %% options that are not known
ids = tokenizer("a b", return_tensors="pt", **FIXED).input_ids
model = AutoModelForCausalLM.from_pretrained(GPT2)
logits = model(ids, logits_to_keep=1).logits  # inexact
states = model(inputs_embeds=torch.rand(1, 2, 8), output_hidden_states=True)[-1][0]  # inexact

# %% generation
model = AutoModelForCausalLM.from_pretrained(GPT2).to(device)
encoding = tokenizer("a b", return_tensors="pt", return_token_type_ids=False).to(device)
tokens = model.generate(**encoding, max_new_tokens=2, pad_token_id=0)  # unsized
tokens.numpy()  # raises
tokens = model.generate(encoding.input_ids, max_new_tokens=2, return_dict_in_generate=True)
tokens["sequences"].cpu()
