EXTRA_DIST += tests/npu.py
