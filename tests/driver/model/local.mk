model_scripts = tests/driver/model/test_mdl.py tests/driver/model/test_ngraph.py
TESTS += $(model_scripts)
EXTRA_DIST += $(model_scripts) tests/driver/model/v1
