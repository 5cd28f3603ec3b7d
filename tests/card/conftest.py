import pytest

import woe_spark as ws
from tests.helpers import LOANS


@pytest.fixture(scope="session")
def model(loans):
    return ws.fit(loans[:8000], **LOANS, preset="scorecard")


@pytest.fixture(scope="session")
def card(model, loans):
    wording = {"age": {"reason": "=It's <too> young"}}
    return model.scorecard(loans[:8000], points=500, odds=20, pdo=40, variables=wording)
