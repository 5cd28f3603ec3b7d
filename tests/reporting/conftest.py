import shutil

import pytest
from playwright.sync_api import sync_playwright

import woe_spark as ws
from tests.reporting.hard_cases import JAPANESE, LONG, hard_model, hard_rows


@pytest.fixture(scope="package")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True)
    yield context.new_page()
    context.close()


@pytest.fixture(scope="package")
def hard():
    return hard_model()


@pytest.fixture(scope="package")
def reports(hard, tmp_path_factory):
    """The address of each kind of report on the hard cases."""
    folder, train, later = (
        tmp_path_factory.mktemp("reports"),
        hard_rows(0),
        hard_rows(1, drift=True),
    )
    card = hard.scorecard(train, stepwise=False)
    other = hard.adjust(LONG, max_bins=4, method="tree").adjust(JAPANESE, merge=[1, 2])
    subjects = {
        "model": hard,
        "evaluation": hard.evaluate(later, by="month"),
        "segments": hard.select(names=[LONG, "age"]).evaluate(later, by=JAPANESE),
        "scorecard": card.evaluate(later, by="month"),
        "comparison": ws.compare(card, other.scorecard(train, stepwise=False), later),
    }
    for kind, subject in subjects.items():
        subject.report(folder / f"{kind}.html")
    return {kind: (folder / f"{kind}.html").as_uri() for kind in subjects}
