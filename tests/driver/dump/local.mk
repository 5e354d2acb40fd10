TESTS += tests/driver/dump/test_dumps.py
EXTRA_DIST += tests/driver/dump/test_dumps.py tests/driver/dump/v1
