"""A plugin that trains and runs diploSHIC's own network, so that it meets the same replicates.

    shic run default-vs-paper -o results --plugin benchmarks/diploshic_network.py \
        --set 'methods=[shic, diploshic, default]'

`diploSHIC` must be on the PATH, or named by DIPLOSHIC. Install version 1.1.0 with `pandas<3`, as
its `predict` fails with later ones. Its 15 haploid statistics come from this package, whose values
the tests compare with diploSHIC's. Training is as its README says: default options, and one folder
of which it holds out a fifth. It takes no seed, so runs differ a little.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import shic
from shic.files import write_fvec

STATISTICS = (
    *("pi", "thetaW", "tajD", "thetaH", "fayWuH", "maxFDA", "HapCount", "H1", "H12", "H2/H1"),
    *("ZnS", "Omega", "distVar", "distSkew", "distKurt"),
)
# In the order of the columns that `diploSHIC predict` writes.
CLASS_FILES = {
    "neutral": "neut",
    "linkedSoft": "linkedSoft",
    "linkedHard": "linkedHard",
    "soft": "soft",
    "hard": "hard",
}


class Network:
    def __init__(self, training):
        self.columns = training.features
        self.program = shutil.which(os.environ.get("DIPLOSHIC", "diploSHIC"))
        if self.program is None:
            raise shic.ShicError("diploSHIC was not found. Put it on the PATH, or set DIPLOSHIC.")
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)

    def fit(self, X, y):
        for label, name in enumerate(CLASS_FILES.values()):
            write_fvec(self.folder / f"{name}.fvec", self.columns, X[y == label])
        self.run("train", "./", "./", "model")
        return self

    def predict_proba(self, X):
        write_fvec(self.folder / "test.fvec", self.columns, X)
        self.run("predict", "--simData", "model.json", "model.weights.h5", "test.fvec", "calls")
        return np.loadtxt(self.folder / "calls", skiprows=1, usecols=range(1, 6), ndmin=2)

    def run(self, *arguments):
        subprocess.run([self.program, *arguments], cwd=self.folder, check=True)


@shic.hookimpl
def shic_classifiers():
    yield shic.Classifier(
        name="diploshic",
        description="diploSHIC's convolutional network, run through its own commands",
        citation="Kern & Schrider (2018) G3 8:1959",
        statistics=STATISTICS,
        classes=tuple(CLASS_FILES),
        build=Network,
    )
