"""From tuned single models, to a hand-made blend of two ensembles, to the default search.

The table is Hopkins, Reeber, Forman and Suermondt's Spambase (1999), published in the UCI Machine
Learning Repository. It needs its target in `spam`.
"""

from dataclasses import replace
from typing import Any

from common import command_line, read_table, split

from autoens import AutoEnsClassifier
from autoens.registry import installed

METRICS = ["accuracy", "probability_rmse", "roc_auc"]
SINGLES = {"tree": "decision_tree", "kNN": "knn", "net": "mlp_rprop", "SVM": "svm"}
ENSEMBLES = [
    "bag(boost(decision_tree(max_depth=8, max_features=0.2), boost_rounds=20), bag_count=30)",
    "bag(mlp_rprop, bag_count=50)",
]


def main() -> None:
    options = command_line(__doc__, budget=30).parse_args()
    table = read_table(options.table)
    train, test = (table.iloc[rows] for rows in split(len(table), seed=0))

    def report(title: str, **settings: Any) -> AutoEnsClassifier:
        shared = {"time_budget": options.budget, "n_jobs": options.jobs, "tracking": False, "verbose": 0}
        model = AutoEnsClassifier(random_state=0, **shared | settings).fit(
            train.drop(columns="spam"), train["spam"]
        )
        scores = [
            model.evaluate(test.drop(columns="spam"), test["spam"], metric=metric) for metric in METRICS
        ]
        print(f"{title:16}", *(f"{score:16.4f}" for score in scores), flush=True)
        return model

    print(f"{'On the test rows':16}", *(f"{metric:>16}" for metric in METRICS))
    for title, learner in SINGLES.items():
        report(f"tuned {title}", learners=[learner], combiners=["best"], time_budget=options.budget / 2)
    # With no space, each ensemble is fitted once as it is named, and all the other trials search the weights.
    untuned = [replace(installed().resolve("learner", name), space=None) for name in ENSEMBLES]
    blend = report(
        "weighted blend", learners=untuned, combiners=["weighted"], time_budget=None, max_trials=40, cv=3
    )
    default = report("default search")
    print("\nOut-of-fold log loss in the blend's search")
    print(blend.leaderboard_.groupby("learner")["score"].agg(trials="size", best="min").to_string())
    print(f"\nThe blend is {blend.recipe_}\n\nThe default search found {default.recipe_}")


if __name__ == "__main__":
    main()
