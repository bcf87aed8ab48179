"""Each sample table in turn."""

import pytest

from tests.helpers.samples import CASES, Sample


@pytest.fixture(params=CASES, scope="module")
def sample(request):
    return Sample(CASES[request.param])
