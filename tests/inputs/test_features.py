import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from autoens import InputError

RANDOM = np.random.default_rng(0)
HOMES = pd.DataFrame(
    {
        "area": RANDOM.uniform(30, 200, 120),
        "rooms": RANDOM.integers(1, 6, 120),
        "city": RANDOM.choice(["Bonn", "Köln", "Ulm"], 120),
    }
)
PRICES = HOMES["area"] + 20 * HOMES["rooms"] + HOMES["city"].map({"Bonn": 0, "Köln": 300, "Ulm": -40})


@pytest.fixture(scope="module")
def model(regressor):
    return regressor().fit(HOMES, PRICES)


@pytest.fixture(scope="module")
def expected(model):
    assert model.score(HOMES, PRICES) > 0.98
    return model.predict(HOMES)


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_a_batch_with_only_some_categories(model, expected, dtype):
    rows = HOMES["city"] == "Ulm"
    assert_allclose(model.predict(HOMES[rows].astype({"city": dtype})), expected[rows], rtol=1e-5)


@pytest.mark.parametrize("change", [{"city": "Trier"}, {"city": np.nan}, {"area": None}, {"rooms": ""}])
def test_an_unseen_category_or_an_empty_column_gives_a_plausible_value(model, change):
    assert pd.Series(model.predict(HOMES.assign(**change))).between(-100, 700).all()


@pytest.mark.parametrize("names", [['area [m²], "net": {x}', "a b", "a_b"], ["面积", "é", "%"], [2, 0, 1]])
def test_any_column_names_work(regressor, names):
    table = HOMES.set_axis(names, axis=1)
    model = regressor(learners=["lightgbm"], max_trials=1).fit(table, PRICES)
    assert model.score(table[names[::-1]], PRICES) > 0.9


def test_any_column_names_work_in_mlflow(regressor, tmp_path):
    import mlflow

    table = HOMES.set_axis(['area [m²], "net": {x}', 7, "城市"], axis=1)
    uri = f"sqlite:///{tmp_path / 'mlflow.db'}"
    model = regressor(tracking=True, tracking_uri=uri).fit(table, PRICES)
    client = mlflow.MlflowClient(uri)
    (logged,) = client.search_logged_models([client.get_run(model.run_id_).info.experiment_id])
    served = mlflow.pyfunc.load_model(logged.artifact_location).predict(table)
    assert_allclose(pd.DataFrame(served).iloc[:, 0], model.predict(table))


def test_duplicate_names_are_refused(regressor):
    with pytest.raises(InputError, match="Duplicate column name: 'a'"):
        regressor().fit(HOMES.set_axis(["a", "b", "a"], axis=1), PRICES)


def test_columns_are_matched_by_name(model, expected):
    assert_array_equal(model.predict(HOMES[["rooms", "city", "area"]].assign(note="x")), expected)
    with pytest.raises(InputError, match="Column 'rooms' is not in"):
        model.predict(HOMES.drop(columns="rooms"))


@pytest.mark.parametrize("role", ["number", "category"])
def test_an_integer_column_that_gains_a_blank_or_is_spelt_otherwise(regressor, role):
    model = regressor(roles={"rooms": role}).fit(HOMES, PRICES)
    with_a_blank = HOMES["rooms"].where(HOMES.index > 0)
    for rooms in (with_a_blank, with_a_blank.astype(str), HOMES["rooms"].astype(str)):
        assert_array_equal(model.predict(HOMES.assign(rooms=rooms))[1:], model.predict(HOMES)[1:])


@pytest.mark.parametrize(
    "table",
    [
        HOMES.convert_dtypes(),
        HOMES.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(HOMES),
        HOMES.to_dict("records"),
    ],
    ids=["nullable", "arrow", "polars", "records"],
)
def test_other_kinds_of_table_give_the_same_model(regressor, expected, table):
    model = regressor().fit(table, PRICES.tolist())
    assert_array_equal(model.predict(table), expected)
    assert_array_equal(model.predict(HOMES), expected)


def test_a_sparse_matrix_gives_the_same_model(regressor):
    dense = pd.get_dummies(HOMES).to_numpy(float)
    sparse = scipy.sparse.csr_array(dense)
    assert_array_equal(
        regressor().fit(sparse, PRICES).predict(sparse), regressor().fit(dense, PRICES).predict(dense)
    )


@pytest.mark.parametrize(
    "learner", ["lightgbm", "linear", "mlp", "feature_mlp", "kernel", "gaussian_process", "extra_trees"]
)
def test_infinity_and_values_past_float32_are_one_thing_at_fit_and_predict(regressor, learner):
    table = HOMES.assign(area=np.r_[np.inf, 1e300, -np.inf, HOMES["area"][3:]])
    model = regressor(learners=[learner], max_trials=1, cv="holdout").fit(table, PRICES)
    predicted = model.predict(HOMES.iloc[[0, 0, 0]].assign(area=[np.inf, 1e300, 1e39]))
    assert_allclose(predicted, predicted[0], rtol=1e-5)
    assert model.score(HOMES, PRICES) > 0.7


def test_the_format_of_dates_is_settled_at_fit(regressor):
    days = pd.Series(pd.date_range("2025-01-01", periods=120))
    model = regressor().fit({"sold": days.dt.strftime("%d/%m/%Y")}, days.dt.month * 1.5)
    spellings = ["03/04/2025", "2025-04-03", "2025-04-03T02:00+02:00", "2025-04-02T19:00-05:00"]
    assert_allclose([model.predict({"sold": day})[0] for day in spellings], 4 * 1.5, atol=0.2)
    assert np.isfinite(model.predict({"sold": "31/12/9999"})).all()


def test_year_9999_and_mixed_time_zones_at_fit(classifier):
    ends = [f"2025-03-{day % 28 + 1:02}T10:00+0{day % 3}:00" for day in range(60)] + ["9999-12-31"] * 30
    still_open = np.arange(90) >= 60
    with pytest.warns(UserWarning, match="gives the target away"):
        model = classifier().fit({"ends": ends}, still_open)
    assert_array_equal(model.predict({"ends": ends}), still_open)


@pytest.mark.parametrize("index", [RANDOM.permutation(120), np.arange(120) % 3], ids=["shuffled", "repeated"])
def test_rows_go_by_position_and_the_frame_is_unchanged(regressor, expected, index):
    table = HOMES.set_axis(index)
    assert_array_equal(regressor().fit(table, PRICES).predict(table), expected)
    pd.testing.assert_frame_equal(table, HOMES.set_axis(index))


def test_ids_and_codes_have_printed_roles_and_keep_their_zeros(run_command, predict_file):
    postcodes = HOMES["city"].map({"Bonn": "01067", "Köln": "50667", "Ulm": "89073"})
    table = pd.DataFrame({"id": range(120), "postcode": postcodes, "rooms": HOMES["rooms"], "price": PRICES})
    table.to_csv("train.csv", index=False)
    guessed = run_command("fit train.csv --target price").stderr
    assert "  id (not used): id\n  category: postcode\n  number: rooms\n" in guessed
    stated = run_command("fit train.csv --target price --role rooms=category").stderr
    assert "  category: postcode, rooms\n" in stated
    assert predict_file("model.autoens train.csv --keep postcode")["postcode"].tolist() == postcodes.tolist()


def test_a_column_that_gives_the_target_away_is_named_before_and_after_the_search(run_command):
    HOMES.assign(tax=PRICES * 0.19, price=PRICES).to_csv("train.csv", index=False)
    result = run_command("fit train.csv --target price")
    for printed in (result.stderr, result.stdout):
        assert "Warning: Column 'tax' gives the target away" in printed
