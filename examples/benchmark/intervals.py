"""How many test rows the 90% prediction intervals cover: python intervals.py --data FOLDER [TABLE ...]

FOLDER holds NAME.parquet for each table. catalog.json, beside this file, says where each is published.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import ShuffleSplit

from autoens import AutoEnsRegressor

CATALOG = json.loads(Path(__file__).with_name("catalog.json").read_text(encoding="utf-8"))
TABLES = ["abalone", "california_housing", "king_county", "power_plant", "wine_white"]
COVERAGE = 0.9


def measure(X: pd.DataFrame, y: pd.Series, budget: float, splits: int) -> dict[str, float]:
    """Over random splits, each of which tests on a quarter of the rows."""
    shares, widths = [], []
    for seed, (train, test) in enumerate(ShuffleSplit(splits, test_size=0.25, random_state=0).split(X)):
        model = AutoEnsRegressor(budget, random_state=seed, tracking=False, verbose=0)
        lower, upper = model.fit(X.iloc[train], y.iloc[train]).predict_interval(X.iloc[test], COVERAGE).T
        shares.append(y.iloc[test].between(lower, upper).mean())
        widths.append(np.mean(upper - lower))
    naive_width = np.ptp(y.quantile([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]).to_numpy())
    return {
        "covered": np.mean(shares),
        "lowest": min(shares),
        "highest": max(shares),
        "width": np.mean(widths) / naive_width,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--budget", type=float, default=10, help="seconds for each fit")
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    print("| Table | Rows | Covered | Lowest split | Highest split | Width |\n|---|--:|--:|--:|--:|--:|")
    for name in args.tables:
        X = pd.read_parquet(args.data / f"{name}.parquet")
        y = X.pop(CATALOG[name]["target"])
        shares = " | ".join(f"{share:.1%}" for share in measure(X, y, args.budget, args.splits).values())
        print(f"| {name} | {len(X):,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
