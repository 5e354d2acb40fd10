TESTS += tests/driver/python/test_acl.py
EXTRA_DIST += tests/driver/python/test_acl.py
