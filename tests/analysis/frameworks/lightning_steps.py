import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

QUIET = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
rows = TensorDataset(torch.rand(10, 4), torch.zeros(10, dtype=torch.long))


class Base(pl.LightningModule):
    def __init__(self, width=4):
        super().__init__()
        self.save_hyperparameters()
        self.layer = nn.Linear(self.hparams.width, 3)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


# %% steps are given the loader's batches
class Classifier(Base):
    def training_step(self, batch, index):
        features, labels = batch
        loss = nn.functional.cross_entropy(self.layer(features), labels)
        self.log("loss", loss)
        return loss

    def validation_step(self, batch):
        return self.layer(batch[1])  # raises


trainer = pl.Trainer(accelerator="cpu", max_epochs=1, num_sanity_val_steps=0, **QUIET)
trainer.fit(Classifier(), DataLoader(rows, batch_size=4), DataLoader(rows, batch_size=4))


# %% a data module
class Rows(pl.LightningDataModule):
    def setup(self, stage):
        self.rows = rows

    def test_dataloader(self):
        return DataLoader(self.rows, batch_size=5)


class Tested(Base):
    def test_step(self, batch, index):
        features = batch[0]
        return self.layer(features)  # raises


pl.Trainer(accelerator="cpu", **QUIET).test(Tested(width=6), datamodule=Rows())


# %% a trainer leaves the module on the CPU
class Idle(Base):
    def test_step(self, batch, index):
        pass


model = Idle()
pl.Trainer(accelerator="auto", **QUIET).test(model, DataLoader(rows, batch_size=5))
features = torch.rand(2, 4)
model.layer(features)
