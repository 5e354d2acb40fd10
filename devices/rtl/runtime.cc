// Verilator's run-time library as one object. Where it would end the program, it throws.
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

#include <verilated.cpp>
#include <verilated_threads.cpp>
#include <verilated_vcd_c.cpp>

#include <stdexcept>

void vl_fatal(const char *file, int line, const char *, const char *message)
{
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

void vl_finish(const char *file, int line, const char *scope)
{
    vl_fatal(file, line, scope, "$finish");
}

void vl_stop(const char *file, int line, const char *scope)
{
    vl_fatal(file, line, scope, "$stop");
}
