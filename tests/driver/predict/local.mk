TESTS += tests/driver/predict/test_predict.py
EXTRA_DIST += tests/driver/predict/test_predict.py
