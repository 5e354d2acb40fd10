/*
 * The driver's only door to a simulated chip.
 *
 * Tasks queue on streams, and nothing runs until dev_run. One thread at a time may use a device,
 * whichever it is; different devices are independent. Times are simulated nanoseconds.
 */
#ifndef DEVICES_DEVICE_H
#define DEVICES_DEVICE_H

#include "isa/audit.h"
#include "isa/kernel.h"
#include "traces/rows.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Profiles ---- */

typedef struct dev_profile dev_profile;

/* What the driver and the operator generators need to know. */
typedef struct dev_chip {
    char name[64];     /* the profile's own */
    char soc_name[64]; /* what aclrtGetSocName gives: a user's profile inherits it */
    bool split;
    int64_t cube_cores;   /* blocks of a cube or mixed kernel that run at once */
    int64_t vector_cores; /* the same for a vector kernel; on a coupled chip, the same cores */
    int64_t ai_cpus;
    int64_t clock_mhz;
    int64_t ub_bytes, l1_bytes, l0a_bytes, l0b_bytes, l0c_bytes, bias_bytes, l2_bytes;
    int64_t memory_bytes;
    double memory_gb_per_s;
    bool memory_is_hbm;
    int64_t flag_ids;
    uint32_t cube_types; /* bit N for aclsim_dtype N */
    int64_t cube_fp32_depth;
    bool has_bf16;
    bool has_infnan, has_saturation, saturates_by_default, saturates_fp32, has_overflow_switch;
    int64_t max_streams, max_events;
    int64_t op_timeout_s;
    /* For choosing a tiling. */
    double l2_bytes_per_cycle;     /* one core's load_nz, on hits */
    int64_t transfer_start_cycles; /* its start-up and latency */
    int64_t l0a_bytes_per_cycle, l0b_bytes_per_cycle;
    int64_t kernel_start_ns; /* what one more kernel costs, however small */
    int64_t task_gap_ns;     /* of that, the rest between kernels */
    /* For collectives. A delay is the least time from a task's start until its message arrives. */
    int64_t server_devices;
    double link_gb_per_s, network_gb_per_s;
    int64_t collective_start_ns, link_delay_ns, network_delay_ns;
    /* What calls cost on the host's clock. */
    int64_t call_ns, launch_ns, synchronize_ns, malloc_ns;
} dev_chip;

/* `soc` is a built-in name in any case, or a file. Each override is "KEY=VALUE". */
aclsim_status dev_profile_load(const char *soc, const char *const *overrides, size_t override_count,
                               dev_profile **profile, aclsim_error *error);
void dev_profile_free(dev_profile *profile);
const dev_chip *dev_profile_chip(const dev_profile *profile);
const char *dev_builtin_profile(size_t index); /* its name; NULL past the last */

/* Every key with its value as text, in a fixed order. False past the last. */
bool dev_profile_entry(const dev_profile *profile, size_t index, const char **key,
                       const char **value);

/* The whole profile as a commented file that dev_profile_load reads back. */
void dev_profile_print(const dev_profile *profile, byte_buffer *out);

/* ---- Devices ---- */

typedef struct dev_device dev_device;
typedef struct dev_stream dev_stream;
typedef struct dev_task dev_task;
typedef struct dev_result dev_result;

typedef enum dev_mode { DEV_MODE_FULL, DEV_MODE_VALUES, DEV_MODE_TIMING } dev_mode;
typedef enum dev_simd { DEV_SIMD_AUTO, DEV_SIMD_AVX512, DEV_SIMD_AVX2, DEV_SIMD_PORTABLE } dev_simd;

typedef enum dev_vector_unit {
    DEV_VECTOR_FAST,
    DEV_VECTOR_RTL,
    DEV_VECTOR_LOCKSTEP
} dev_vector_unit;

/* See docs/rtl.md. A process has one waveform: that of the first device to name one. */
typedef struct dev_rtl_config {
    dev_vector_unit unit;
    const char *waveform; /* a VCD file, or NULL */
} dev_rtl_config;

/* Says why dev_open would refuse it. */
aclsim_status dev_rtl_check(const dev_rtl_config *config, const dev_profile *profile,
                            aclsim_error *error);

/* Over all the process's devices that use the RTL. */
typedef struct dev_rtl_counts {
    int64_t instructions, fallbacks; /* vector instructions that it ran, and left to the model */
    int64_t cycles, model_cycles;    /* of those that it ran */
} dev_rtl_counts;
dev_rtl_counts dev_rtl_totals(void);

typedef struct dev_config {
    const dev_profile *profile; /* must outlive the device */
    dev_mode mode;              /* in `values` mode tasks take no time */
    dev_simd simd;
    int threads; /* 0 for all the host's cores */
    dev_rtl_config rtl;

    /*
     * Called inside dev_run, on its thread. Of the device's functions they may use only those for
     * memory. `finished` hands the task back, and its results last only for the call.
     */
    void (*finished)(void *context, dev_task *task, const dev_result *result);
    void (*instructions)(void *context, dev_task *task, const trace_instruction *rows,
                         size_t count);
    void *context;
} dev_config;

aclsim_status dev_open(const dev_config *config, dev_device **device, aclsim_error *error);
void dev_close(dev_device *device); /* once its streams are gone */
int64_t dev_now(const dev_device *device);

/* ---- Memory. The driver chooses the addresses; see sim/machine.h for the rules. ---- */

uint64_t dev_memory_base(const dev_device *device);
uint64_t dev_address_bytes(const dev_device *device); /* more than it has memory */
aclsim_status dev_map(dev_device *device, uint64_t address, uint64_t bytes, aclsim_error *error);
void dev_unmap(dev_device *device, uint64_t address);
bool dev_write(dev_device *device, uint64_t address, const void *data, uint64_t bytes);
bool dev_read(dev_device *device, uint64_t address, void *data, uint64_t bytes);
void *dev_data(dev_device *device, uint64_t address, uint64_t bytes); /* may be NULL */

/* ---- Tasks ---- */

typedef enum dev_task_kind {
    DEV_TASK_KERNEL,
    DEV_TASK_AI_CPU,
    DEV_TASK_COPY,
    DEV_TASK_EXCHANGE,
    DEV_TASK_MARK, /* does nothing: its `finished` call is an event record or the like */
    DEV_TASK_WAIT  /* holds its stream until the signal is raised */
} dev_task_kind;

typedef struct dev_kernel_task {
    const aclsim_kernel *kernel;
    uint32_t blocks;
    const void *args;
    size_t arg_bytes;
    uint64_t args_address; /* if not 0, the arguments are read from here when the task starts */
    bool saturate;
    bool trace_instructions;
    bool waveform; /* it goes into the RTL's, if there is one */
    bool audit;
} dev_kernel_task;

/* What an AI CPU function did; the profile turns it into time. */
typedef struct dev_cpu_work {
    int64_t operations, bytes_read, bytes_written;
    bool overflowed, estimated;
} dev_cpu_work;

typedef struct dev_cpu_task {
    /* Runs as the task starts. Where dev_data gives NULL in `timing` mode, it only counts. */
    aclsim_status (*run)(void *context, dev_device *device, dev_cpu_work *work,
                         aclsim_error *error);
    void *context;
} dev_cpu_task;

typedef enum dev_copy_kind {
    DEV_COPY_HOST_TO_DEVICE,
    DEV_COPY_DEVICE_TO_HOST,
    DEV_COPY_DEVICE_TO_DEVICE, /* within this device */
    DEV_COPY_FILL_DEVICE,
    DEV_COPY_FILL_HOST
} dev_copy_kind;

/* Each end is a device pointer or a host address, as the kind says. */
typedef struct dev_copy {
    dev_copy_kind kind;
    uint64_t dst, src;
    uint64_t bytes, rows, dst_pitch, src_pitch; /* `rows` runs of `bytes` each */
    uint8_t fill;
    bool skip_data; /* take the time and move nothing; read as the task starts */
} dev_copy;

/* The driver owns it, and sets it in `finished` or between runs. */
typedef struct dev_signal {
    bool raised;
    int64_t at_ns;
} dev_signal;

typedef struct dev_wait {
    const dev_signal *signal;
    int64_t timeout_ns; /* 0 for none */
} dev_wait;

#define DEV_MAX_LINKS 64
#define DEV_NETWORK (-1)

/* The device times a message; the driver carries its bytes and its stamps to the other end. */
typedef struct dev_message {
    uint64_t address, bytes;
    int32_t link;       /* the peer's place in this server, or DEV_NETWORK */
    bool arrived;       /* of a receive: its bytes are in memory, and its stamps are final */
    int64_t arrival_ns; /* of its last byte; until it has arrived, the earliest that may be */
    int64_t busy_ns;    /* on the link */
} dev_message;

/*
 * Sends and receives that go on together. While a receive has not arrived, the whole device stops
 * short of the time at which the task could end. The driver may change the receives and `abandoned`
 * in `started` or between runs.
 */
typedef struct dev_exchange {
    dev_message *sends, *receives;
    size_t send_count, receive_count;
    int64_t setup_ns;                /* before the first send */
    void (*started)(dev_task *task); /* the sends are stamped; called as `finished` is */
    bool abandoned;                  /* ends it without its receives */
} dev_exchange;

/* The driver owns the storage, and keeps it and what it points to until `finished`. */
struct dev_task {
    dev_task_kind kind;
    int64_t submit_ns; /* it starts no earlier */
    union {
        dev_kernel_task kernel;
        dev_cpu_task cpu;
        dev_copy copy;
        dev_wait wait;
        dev_exchange exchange;
    };
    dev_task *next; /* the device's */
};

typedef enum dev_outcome {
    DEV_DONE,
    DEV_CORE_FAULT,   /* on a cube or coupled core */
    DEV_CORE_HANG,    /* a deadlock, or the instruction budget */
    DEV_VECTOR_FAULT, /* the same on a split chip's vector core */
    DEV_VECTOR_HANG,
    DEV_AI_CPU_FAULT,
    DEV_DMA_FAULT,
    DEV_WAIT_TIMEOUT,
    DEV_CANCELLED
} dev_outcome;

struct dev_result {
    dev_outcome outcome;
    const char *message; /* of a failure */
    int64_t start_ns, end_ns;
    const trace_kernel_stats *stats; /* of a kernel or AI CPU task; else NULL */
    const kernel_audit *audit;       /* of a kernel that asked for one and started; else NULL */
};

dev_stream *dev_stream_new(dev_device *device); /* NULL if the host is out of memory */
void dev_stream_free(dev_stream *stream);       /* an empty one */
void dev_submit(dev_stream *stream, dev_task *task);

/*
 * Hands back, as DEV_CANCELLED, the stream's tasks that have not started, and a wait or exchange.
 * It may be called from `finished`, and then takes effect before any other task starts.
 * A stream's tasks always come back in order, so those behind a running one wait for its end.
 */
void dev_stream_cancel(dev_stream *stream);

typedef enum dev_run_end {
    DEV_RUN_STOPPED,  /* `*stop` became true */
    DEV_RUN_DEADLINE, /* what is left ends after the deadline */
    DEV_RUN_PEERS,    /* it can get no further until it hears of a message */
    DEV_RUN_IDLE      /* every stream is empty, or waits for a signal */
} dev_run_end;

#define DEV_NO_DEADLINE INT64_MAX

/* Advances all streams together. `stop`, which may be NULL, is read after each `finished` call. */
dev_run_end dev_run(dev_device *device, const bool *stop, int64_t deadline_ns);

/* Where the last run left the device. Either time is DEV_NO_DEADLINE if there is none. */
typedef struct dev_outlook {
    int64_t next_work_ns;  /* of its own, that waits for no message */
    int64_t first_news_ns; /* the earliest that an exchange which lacks a message could end */
} dev_outlook;

dev_outlook dev_look_ahead(const dev_device *device);

/* Does a copy at once, beside the streams, and gives how long it takes. False if out of range. */
bool dev_copy_now(dev_device *device, const dev_copy *copy, int64_t *duration_ns);

#ifdef __cplusplus
}
#endif

#endif
