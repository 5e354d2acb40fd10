/* One Verilated vector_unit, driven through its ports alone. One thread at a time may use it. */
#ifndef DEVICES_RTL_PINS_H
#define DEVICES_RTL_PINS_H

#include "isa/base/error.h"
#include "isa/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The buffer of vu_pkg.sv. */
#define RTL_GROUPS 16
#define RTL_SLICE_BYTES 65536
#define RTL_LINE_BYTES (RTL_GROUPS * ACLSIM_BLOCK_BYTES)
#define RTL_LINES 512

typedef struct rtl_pins rtl_pins;

/* `waveform` names a VCD file for all that it does, or is NULL. */
aclsim_status rtl_pins_new(const char *waveform, rtl_pins **pins, aclsim_error *error);
void rtl_pins_free(rtl_pins *pins);

/* Hands over an instruction. False if the decoder does not support it. */
bool rtl_pins_offer(rtl_pins *pins, const uint64_t *instruction, const isa_operands *operands);

void rtl_pins_write_line(rtl_pins *pins, int line, const uint8_t *data);
void rtl_pins_read_line(rtl_pins *pins, int line, uint8_t *data);

typedef struct rtl_setting {
    uint64_t mask[2];
    bool saturate, saturate_fp32;
    int64_t repeat_cycles;
    int64_t patience_cycles; /* after which the unit is taken to hang */
} rtl_setting;

typedef struct rtl_outcome {
    int64_t cycles; /* spent fetching: the time for which the pipe is busy */
    bool overflowed;
} rtl_outcome;

/* Runs the instruction that was offered last. */
rtl_outcome rtl_pins_run(rtl_pins *pins, const rtl_setting *setting);

/*
 * Flushes the waveform. Gives NULL, or why the unit stopped: it hung, an assertion failed or the
 * waveform could not be written. A stopped unit does nothing more.
 */
const char *rtl_pins_finish(rtl_pins *pins);

#ifdef __cplusplus
}
#endif

#endif
