"""Each backend under each tuning, holding a sample table."""

import pytest

from tests.helpers import tunings


@pytest.fixture(params=tunings.NAMES)
def backend(request, sample):
    return tunings.maker(request.param, request)(sample.table)
