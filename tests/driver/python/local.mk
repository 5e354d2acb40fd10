TESTS += tests/driver/python/test_acl.py
EXTRA_DIST += tests/driver/python/test_acl.py
TESTS += tests/driver/python/test_capture.py
EXTRA_DIST += tests/driver/python/test_capture.py tests/driver/python/replays.py
