"""Write train.csv and test.csv for `make demo`: python demo_tables.py FOLDER

The rows are the Wisconsin breast cancer data of Wolberg, Street and Mangasarian, which scikit-learn bundles.
"""

import sys
from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    train, test = train_test_split(table, stratify=cancer.target, random_state=0)
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
