import pytest

import npu


@pytest.fixture(params=["split", "tiny"])
def chip(request):
    return npu.chip() if request.param == "split" else npu.chip(npu.COUPLED, set="ub_kib=16")
