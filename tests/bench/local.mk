# Each program in bench_programs and script in bench_scripts prints its own rows.
bench_programs =
bench_scripts =
bench_sources = tests/bench/bench.c tests/bench/bench.h

bench_programs += tests/bench/operators
tests_bench_operators_SOURCES = tests/bench/operators.c $(bench_sources)
tests_bench_operators_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
tests_bench_operators_LDADD = driver/toolkit/libaclsim.so $(OPENBLAS_LIBS) $(SQLITE_LIBS) -lm

bench_programs += tests/bench/collectives
tests_bench_collectives_SOURCES = tests/bench/collectives.c $(bench_sources)
tests_bench_collectives_LDADD = $(driver_libs)

bench_scripts += tests/bench/models.py
bench_scripts += tests/bench/reports.py

EXTRA_DIST += tests/bench/training.py

EXTRA_DIST += tests/bench/rtl.py
if WITH_VERILATOR
bench_scripts += tests/bench/rtl.py
endif

EXTRA_PROGRAMS += $(bench_programs)
EXTRA_DIST += $(bench_scripts)
.PHONY: bench

# The baselines come from PyPI, into a virtual environment in the build folder.
EXTRA_DIST += tests/bench/requirements.txt
bench_python = $(abs_builddir)/baselines/bin/python
$(abs_builddir)/baselines/bin/python: tests/bench/requirements.txt
	$(PYTHON) -m venv baselines
	baselines/bin/pip install -q -r $(srcdir)/tests/bench/requirements.txt || { rm -rf baselines; exit 1; }

bench: stage $(bench_programs)
	@eval "$$(stage/bin/aclsim env)" && unset OPENBLAS_CORETYPE && export OPENBLAS_NUM_THREADS=1 && \
	for program in $(bench_programs); do ./$$program || exit; done && \
	$(MAKE) $(AM_MAKEFLAGS) -s $(bench_python) && PYTHONPATH=$$PYTHONPATH:$(abs_srcdir)/tests && \
	for script in $(bench_scripts); do $(bench_python) -B $(abs_srcdir)/$$script || exit; done && \
	$(MAKE) $(AM_MAKEFLAGS) -s $(tensorflow_python) && \
	$(tensorflow_python) -B $(abs_srcdir)/tests/bench/training.py
