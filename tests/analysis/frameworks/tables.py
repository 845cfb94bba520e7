import io

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import make_moons, make_regression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

table = pd.read_csv(io.StringIO("a,b,label\n0.5,1,0\n1.5,2,1\n2.5,3,0\n3.5,4,1\n"))
layer = torch.nn.Linear(2, 1)

# %% the numbers of a file are 64 bits wide
x = torch.tensor(table.drop(columns=["label"]).values)  # inexact
layer(x)  # raises
layer(torch.from_numpy(table.iloc[:, :2].to_numpy().copy()))  # raises
layer(torch.tensor(np.array(table[["a", "b"]])))  # raises
layer(torch.tensor(table[["a", "b"]].to_numpy(np.float32)))
layer(torch.tensor(table[["a", "b"]].astype("float32").values))

# %% a column that is replaced may have any dtype
table["a"] = table["a"].astype("float32")
x = torch.tensor(table[["a", "a"]].values)  # inexact
layer(x)

# %% splits and scalers
train, test = train_test_split(table[["a", "b"]])
x = torch.tensor(StandardScaler().fit_transform(train))  # unsized
layer(x)  # raises
scaler = MinMaxScaler().fit(np.ones((3, 2), np.float32))
y = torch.tensor(scaler.transform(np.ones((3, 2), np.float32)))
z = torch.tensor(scaler.transform(np.ones((3, 2), np.int32)))
layer(y)

# %% generated samples
features, labels = make_moons(10)
x = torch.from_numpy(features)  # unsized
y = torch.from_numpy(labels)  # unsized
layer(x)  # raises
_, targets = make_regression(10, 2)
z = torch.from_numpy(targets)  # inexact
