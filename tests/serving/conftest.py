"""Two made-up tables whose truth is known, and models of them that the tests share."""

import shutil
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsClassifier, AutoEnsRegressor

Labelled = namedtuple("Labelled", "X y")
FILLER = ["called", "about", "the", "invoice", "today", "asked", "for", "an", "update", "on", "delivery"]


def _customers(rows, seed):
    """Short contracts, high fees and the word "cancel" make customers leave. Nothing else does."""
    random = np.random.default_rng(seed)
    plan = random.choice(["monthly", "yearly", "lifetime"], rows)
    fee, angry = random.uniform(10, 90, rows).round(2), random.random(rows) < 0.2
    odds = 1.5 * (plan == "monthly") + (fee - 50) / 12 + 4 * angry - 2.5
    X = pd.DataFrame(
        {
            "customer_id": np.arange(rows) + 100_000 * seed,
            "plan": plan,
            "fee (€), [net]": np.where(random.random(rows) < 0.05, np.nan, fee),
            "<script>alert(1)</script>": random.integers(18, 80, rows),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "note": [" ".join([*random.choice(FILLER, 7), "cancel" if one else "thanks"]) for one in angry],
        }
    )
    leaves = random.random(rows) < 1 / (1 + np.exp(-odds))
    return Labelled(X, pd.Series(np.where(leaves, "yes", "no"), name="left <b>us</b>"))


def _houses(rows, seed):
    """The price follows size and district, and so does its noise."""
    random = np.random.default_rng(seed)
    size, central = random.uniform(30, 200, rows), random.random(rows) < 0.4
    district, door = np.where(central, "centre", "suburb"), random.normal(size=rows)
    price = (3 * size + 100 * central) * (1 + 0.08 * random.normal(size=rows))
    X = pd.DataFrame({"size": size, "district": district, "door": door})
    return Labelled(X, pd.Series(price, name="price"))


@pytest.fixture(scope="session")
def customers():
    return _customers


@pytest.fixture(scope="session")
def houses():
    return _houses


@pytest.fixture(scope="session")
def quick(quick_settings):
    return quick_settings | {"combiners": ["mean"]}


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """The folder of an MLflow store. It is a user's project too."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "pyproject.toml").write_text('[project]\nname = "private"\nversion = "1"\n')
    (folder / "uv.lock").write_text("version = 1\n")
    return folder


@pytest.fixture(scope="session")
def classifier(quick, store):
    """Fitted on `customers(600, 0)`, and logged to `store`."""
    settings = {"max_trials": 12, "combiners": None, "tracking": True, "register_as": "churn"}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(store)
        return AutoEnsClassifier(**quick | settings, roles={"note": "text"}).fit(*_customers(600, 0))


@pytest.fixture(scope="session")
def regressor(quick):
    """Fitted on `houses(1500, 0)`."""
    settings = {"learners": ["linear", "lightgbm"], "combiners": ["weighted"]}
    return AutoEnsRegressor(**quick | settings).fit(*_houses(1500, 0))


@pytest.fixture(scope="module")
def page_of():
    """Opens an address in a new tab, which records its console errors and requests, and stays on one host."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")

    def page_of(url):
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.set_default_timeout(40_000)
        page.errors, page.requests = [], []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("dialog", lambda dialog: (page.errors.append("a script ran"), dialog.dismiss()))
        page.on("request", lambda request: page.requests.append(request.url))
        page.goto(url)
        return page

    with playwright.sync_playwright() as driver:
        only_this_machine = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=chromium, args=[only_this_machine])
        yield page_of
        browser.close()
