import pytest

import warpwise


@pytest.fixture
def device():
    with warpwise.simulated() as device:
        yield device
