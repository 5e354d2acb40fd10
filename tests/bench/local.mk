# Each program in bench_programs and script in bench_scripts prints its own rows.
bench_programs =
bench_scripts =
bench_sources = tests/bench/bench.c tests/bench/bench.h

bench_programs += tests/bench/operators
tests_bench_operators_SOURCES = tests/bench/operators.c $(bench_sources)
tests_bench_operators_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
tests_bench_operators_LDADD = driver/toolkit/libaclsim.so $(OPENBLAS_LIBS) $(SQLITE_LIBS) -lm

EXTRA_PROGRAMS += $(bench_programs)
EXTRA_DIST += $(bench_scripts)
.PHONY: bench
bench: stage $(bench_programs)
	@eval "$$(stage/bin/aclsim env)" && unset OPENBLAS_CORETYPE && export OPENBLAS_NUM_THREADS=1 && \
	for program in $(bench_programs); do ./$$program || exit; done && \
	for script in $(bench_scripts); do $(PYTHON) -B $(srcdir)/$$script || exit; done
