check_PROGRAMS += tests/driver/graph/test_api
TESTS += tests/driver/graph/test_api
tests_driver_graph_test_api_LDADD = $(driver_libs) $(CMOCKA_LIBS)

TESTS += tests/driver/graph/test_passes.py
EXTRA_DIST += tests/driver/graph/test_passes.py tests/networks.py
