TESTS += tests/driver/kernels/llm/test_llm.py
EXTRA_DIST += tests/driver/kernels/llm/test_llm.py
