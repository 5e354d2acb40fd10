AC_PREREQ([2.69])
AC_INIT([aclsim], [0.1.0])
AC_CONFIG_SRCDIR([isa/table.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
ARFLAGS=cr
AC_SUBST([ARFLAGS])
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

# The Python module runs under any Python 3; the tests need one with NumPy and pytest.
AC_ARG_VAR([PYTHON], [the Python that runs the tests])
AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
  [AS_IF([$ac_path_PYTHON -c 'import numpy, pytest' 2>/dev/null],
    [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
  [AC_MSG_WARN([make check needs a Python with NumPy and pytest]); ac_cv_path_PYTHON=python3])
PYTHON=$ac_cv_path_PYTHON

PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.35])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.12])
PKG_CHECK_MODULES([SYSTEMC], [systemc >= 2.3.3])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.3])
AC_CHECK_PROGS([PROTOC_C], [protoc-c protoc])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is needed (protobuf-c-compiler)])])
AC_CHECK_HEADER([elfutils/libdwfl.h], [], [AC_MSG_ERROR([the checker needs the headers of libdw])])

AC_ARG_WITH([verilator], [AS_HELP_STRING([--without-verilator], [leave out the RTL vector unit])],
  [], [with_verilator=check])
AC_ARG_VAR([VERILATOR], [Verilator 5, for the RTL vector unit])
AS_IF([test "x$with_verilator" != xno], [AC_PATH_PROG([VERILATOR], [verilator])
  AS_CASE([$("$VERILATOR" --version 2>/dev/null)],
    ["Verilator "@<:@5-9@:>@*], [verilator_root=$("$VERILATOR" --getenv VERILATOR_ROOT)],
    [AS_IF([test "x$with_verilator" = xyes], [AC_MSG_ERROR([Verilator 5 was not found])])
     AC_MSG_WARN([without Verilator 5 there will be no RTL vector unit])])])
AC_SUBST([verilator_root])
AM_CONDITIONAL([WITH_VERILATOR], [test -n "$verilator_root"])

# Only its header is needed: the library is loaded at run time, and only under mpirun.
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out collectives across hosts])])
AS_IF([test "x$with_mpi" != xno],
  [PKG_CHECK_MODULES([MPI], [ompi-c], [AC_DEFINE([HAVE_MPI], [1], [Open MPI's header is there])],
    [AS_IF([test "x$with_mpi" = xyes], [AC_MSG_ERROR([Open MPI was not found])],
      [AC_MSG_WARN([collectives across hosts need Open MPI])])])])

# Only `make check` and `make bench` need these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
PKG_CHECK_MODULES([MPFR], [mpfr], [], [AC_MSG_WARN([make check needs MPFR])])
PKG_CHECK_MODULES([OPENBLAS], [openblas], [], [AC_MSG_WARN([make bench needs OpenBLAS])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@], [build with -fsanitize=LIST (address,undefined)])])
AS_CASE([$enable_sanitizers], [yes], [SANITIZERS=address,undefined], [no], [],
  [SANITIZERS=$enable_sanitizers])
AS_IF([test -n "$SANITIZERS"],
  [SANITIZE_FLAGS="-fsanitize=$SANITIZERS -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZERS])
AC_SUBST([SANITIZE_FLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
