import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsRegressor, InputError


def test_importance_ranks_the_users_own_columns(classifier, customers):
    importance = classifier.importance(*customers(400, 1)).set_index("column")["importance"]
    assert set(importance.index[:3]) == {"note", "fee (€), [net]", "plan"}
    assert "customer_id" not in importance
    assert abs(importance["joined"]) < importance.iloc[0] / 10


def test_importance_leaves_out_the_training_rows(regressor, houses):
    old, new = houses(1500, 0), houses(200, 1)
    both = regressor.importance(pd.concat([old.X, new.X]), pd.concat([old.y, new.y]))
    pd.testing.assert_frame_equal(both, regressor.importance(*new))
    with pytest.raises(InputError, match="trained on 1,500"):
        regressor.importance(*old)


def test_effects_match_the_truth_and_add_up_to_the_prediction(regressor):
    house = {"size": 180, "district": "suburb", "door": 0.3}
    explanation = regressor.explain(house)
    effects = explanation.reasons.set_index("column")["effect"]

    assert explanation.prediction == regressor.predict(house)[0]
    assert explanation.typical + effects.sum() == pytest.approx(explanation.prediction)
    # The mean size is 115, and 40% of houses are central.
    assert effects.to_dict() == pytest.approx({"size": 3 * 65, "district": -40, "door": 0}, abs=20)


def test_the_word_that_decides_comes_first(classifier, customers):
    X, _ = customers(50, 1)
    row = int((X["note"].str.endswith("cancel") & (classifier.predict(X) == "yes")).argmax())
    explanation = classifier.explain(X, row)
    assert explanation.output == pytest.approx(classifier.predict_proba(X)[row, 1], abs=1e-5)
    assert explanation.words["word"].iloc[0] == "cancel" and explanation.words["effect"].iloc[0] > 0
    assert "Words in note:" in str(explanation)


def test_a_model_of_arrays_is_explained_by_position(quick):
    X = np.random.default_rng(0).normal(size=(200, 3))
    X[:, 0] = 1
    model = AutoEnsRegressor(**quick).fit(X, 5 * X[:, 2])
    assert model.explain([[1, 0.5, 2]]).reasons["column"].tolist() == ["x2", "x1"]
    with pytest.raises(InputError, match="no row 200"):
        model.explain(X, 200)


def test_the_least_confident_rows_are_nearest_the_threshold(classifier, customers):
    X, _ = customers(200, 1)
    listed = classifier.least_confident(X, 5)
    assert listed["row"].tolist() == np.argsort(abs(classifier.predict_proba(X)[:, 1] - 0.5))[:5].tolist()


def test_a_regressor_doubts_a_row_unlike_any_that_it_has_seen(regressor, houses):
    X, _ = houses(50, 1)
    X.loc[17, "size"] = 600
    assert regressor.least_confident(X, 1)["row"].tolist() == [17]
