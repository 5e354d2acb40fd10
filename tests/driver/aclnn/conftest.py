import pytest

from driver.aclnn.two_phase import check, lib


@pytest.fixture(scope="session", autouse=True)
def device():
    check(lib.aclrtSetDevice(0))
    yield
    check(lib.aclrtResetDevice(0))
