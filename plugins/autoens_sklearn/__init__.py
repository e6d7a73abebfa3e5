"""The classic learners. scikit-learn fits them, and plain arrays store them."""

from autoens.plugin import Learner, hookimpl
from autoens_sklearn import decision_tree, gradient_boosting, knn, naive_bayes, svm


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        decision_tree.LEARNER,
        gradient_boosting.LEARNER,
        gradient_boosting.STUMPS,
        knn.LEARNER,
        naive_bayes.LEARNER,
        svm.LEARNER,
    ]
