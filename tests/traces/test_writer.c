#include "tests/traces/support.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isa/base/file.h"
#include "traces/files.h"

#define assert_rows(path, sql, rows) assert_string_equal(query(path, sql), rows)
#define assert_kernels(path, count) assert_rows(path, "SELECT count(*) FROM kernels", #count)

static void write_one_of_each(const char *path, const char *mode)
{
    trace_writer *writer;
    assert_int_equal(trace_open(&(trace_config){path, NULL, "app -x", mode, -1}, &writer, NULL), 0);
    trace_set_rank(writer, 3);
    trace_set_chip(writer, &(trace_chip){"Chip", true, 1000, 2, 4, 1 << 30, 100.5, 8000, 500});
    trace_set_profile(writer, "hbm.gb_per_s", "100.5");
    trace_label text = {.name = "it's \"加\"", .op_type = "Add", .input_shapes = "8,16;8,16"};
    int64_t label = trace_add_label(writer, &text);
    assert_int_equal(trace_add_label(writer, &text), label);
    int64_t program = trace_add_program(writer, "vadd.f16 0, 0, 256\nend\n");
    trace_kernel_stats stats = {.instructions = 2,
                                .cube_flops = 100,
                                .vector_flops = 28,
                                .bytes_read = 512,
                                .bytes_written = 256,
                                .overflowed = 1,
                                .cycles = 90,
                                .conflict_pc = TRACE_NO_PC};
    stats.pipes[ACLSIM_PIPE_V] = (trace_pipe){.busy_cycles = 20, .stall_cycles = 30};
    trace_instruction row = {.start_cycle = 5, .end_cycle = 25, .core = 2, .pipe = ACLSIM_PIPE_V};

    trace_add_call(writer, &(trace_call){1, "aclopExecuteV2", 10, 40, 0, 100024});
    trace_add_instructions(writer, 1, &row, 1);
    trace_add_kernel(writer, &(trace_task){1, 1, 40, 50, 150, 0, 2, NULL}, label, program,
                     ACLSIM_ENGINE_VECTOR, &stats);
    trace_add_copy(writer, &(trace_task){2, 1, 150, 150, 170, 0, TRACE_NO_STREAM, "out of range"},
                   "host_to_device", 64);
    trace_add_collective(writer, &(trace_task){3, 0, 170, 180, 200, 0, 2, NULL},
                         &(trace_collective){"AllReduce", "ring", 77, 5, 1024, 4, 2});
    trace_add_link_use(writer, 3, &(trace_link_use){"hccs", 0, 1, 768, 15});
    trace_add_host_op(writer, "top", "TopKV2", "no kernel for int64", 2);
    trace_add_host_op(writer, "top", "TopKV2", "no kernel for int64", 1);
    trace_add_memory(writer, 0, 4096, 512, 1, 1);
    trace_add_memory(writer, 0, 8192, 1024, 2, 1);
    trace_add_memory(writer, 0, 4096, -512, 3, 1);
    trace_add_range(writer, "step", 0, 5, 205);
    trace_add_finding(writer, "leak", false, "1024 bytes", 0, 1);
    trace_close(writer);
}

static void assert_one_of_each(const char *path)
{
    static const char *const views[][2] = {
        {"SELECT id, device, stream, name, op_type, engine, start_ns, duration_ns, cycles,"
         " instructions, flops, bytes_read, bytes_written, overflowed, estimated, rank,"
         " api_call_id FROM kernels",
         "1|0|2|it's \"加\"|Add|vector|50|100|90|2|128|512|256|1|0|3|1"},
        {"SELECT kernel_id, pipe, busy_cycles, stall_cycles, idle_cycles FROM pipes",
         "1|vector|20|30|40"},
        {"SELECT id, device, stream, kind, bytes, start_ns, duration_ns, rank, api_call_id,"
         " failure FROM copies",
         "2|0|NULL|host_to_device|64|150|20|3|1|out of range"},
        {"SELECT id, device, stream, op, ranks, bytes, algorithm, start_ns, duration_ns, rank,"
         " api_call_id, group_id, sequence, group_rank FROM collectives",
         "3|0|2|AllReduce|4|1024|ring|180|20|3|NULL|77|5|2"},
        {"SELECT task_id, device, peer, link, bytes, busy_ns FROM links", "3|0|1|hccs|768|15"},
        {"SELECT name, op_type, reason, count FROM host_ops", "top|TopKV2|no kernel for int64|3"},
        {"SELECT id, thread, name, result, start_ns, duration_ns FROM api_calls",
         "1|0|aclopExecuteV2|100024|10|30"},
        {"SELECT kernel_id, core, pc, pipe, text, start_cycle, end_cycle FROM instructions",
         "1|2|0|vector|vadd.f16 0, 0, 256|5|25"},
        {"SELECT id, kind, severity, message FROM findings", "1|leak|warning|1024 bytes"},
        {"SELECT in_use_bytes FROM memory", "512;1536;1024"},
        {"SELECT name, start_ns, duration_ns FROM ranges", "step|5|200"},
        {"SELECT value FROM facts WHERE key IN ('command', 'memory_gb_per_s')", "app -x;100.5"},
        {"SELECT key, value FROM profile", "hbm.gb_per_s|100.5"},
    };
    for (size_t i = 0; i < COUNT_OF(views); i++)
        assert_rows(path, views[i][0], views[i][1]);
}

static void views_show_what_was_added(void **state)
{
    (void)state;
    write_one_of_each("t.db", "full");
    assert_one_of_each("t.db");
    assert_rows("t.db", "PRAGMA application_id; PRAGMA user_version; PRAGMA journal_mode",
                "1094929492;1;delete");
}

static void a_version_1_file_opens_whole(void **state)
{
    (void)state;
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/traces/version1.db", getenv("ACLSIM_SOURCE_DIR"));
    sqlite3 *db;
    assert_int_equal(trace_file_open(path, &db, NULL), ACLSIM_OK);
    assert_int_equal(sqlite3_exec(db, "VACUUM INTO 'opened.db'", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    assert_one_of_each("opened.db");
}

static void values_mode_has_no_times(void **state)
{
    (void)state;
    write_one_of_each("t.db", "values");
    assert_rows("t.db", "SELECT start_ns, duration_ns, cycles, flops FROM kernels",
                "NULL|NULL|NULL|128");
    assert_rows("t.db", "SELECT start_ns, duration_ns FROM api_calls", "NULL|NULL");
}

static void *launch_many(void *writer)
{
    add_launches(writer, 10000);
    return NULL;
}

static void threads_lose_nothing_while_a_reader_looks_on(void **state)
{
    (void)state;
    trace_writer *writer = open_trace("t.db", NULL, -1);
    sqlite3 *reader;
    assert_int_equal(trace_file_open("t.db", &reader, NULL), ACLSIM_OK);
    assert_int_equal(sqlite3_exec(reader, "BEGIN; SELECT * FROM kernels", NULL, NULL, NULL), 0);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, launch_many, writer);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    trace_flush(writer);
    assert_rows("t.db", "SELECT count(*) FROM kernels k JOIN api_calls a ON a.id = api_call_id",
                "40000");
    assert_rows("t.db", "SELECT count(*) FROM variants", "1");
    sqlite3_close(reader);
    trace_close(writer);
}

static void a_finished_writer_still_records(void **state)
{
    (void)state;
    trace_writer *writer = open_trace("t.db", NULL, -1);
    trace_finish(writer);
    add_launches(writer, 2);
    assert_kernels("t.db", 2);
    assert_int_not_equal(access("t.db-wal", F_OK), 0);
    trace_close(writer);
}

static void assert_set_size(const char *path, size_t count)
{
    trace_set set;
    assert_int_equal(trace_set_find(path, &set, NULL), ACLSIM_OK);
    assert_int_equal(set.count, count);
    trace_set_free(&set);
}

static void record(const char *path, const char *run_id, int rank, int launches)
{
    trace_writer *writer = open_trace(path, run_id, rank);
    add_launches(writer, launches);
    trace_close(writer);
}

static void a_run_is_a_set_and_the_next_replaces_it(void **state)
{
    (void)state;
    record("t.3.db", "unrelated", -1, 9);
    record("t.db", "first", -1, 1);
    assert_int_equal(access("t.3.db", F_OK), 0);
    record("t.db", "first", 2, 3);
    record("t.db", "first", -1, 2);
    assert_kernels("t.db", 1);
    assert_kernels("t.1.db", 2);
    assert_kernels("t.2.db", 3);
    assert_set_size("t.db", 3);
    assert_set_size("t.1.db", 1);

    record("t.db", "second", 1, 5);
    assert_set_size("t.db", 1);
    record("t.db", "second", 0, 4);
    assert_kernels("t.db", 4);
    assert_kernels("t.1.db", 5);
    assert_int_not_equal(access("t.2.db", F_OK), 0);
    assert_kernels("t.3.db", 9);
}

static void a_run_in_progress_is_joined_or_left_alone(void **state)
{
    (void)state;
    trace_writer *first = open_trace("t.db", NULL, -1), *second = open_trace("t.db", NULL, -1);
    assert_string_equal(strrchr(trace_path(second), '/'), "/t.1.db");
    assert_set_size("t.db", 2);
    aclsim_error error;
    assert_int_equal(trace_check_target("t.db", &error), ACLSIM_IO);
    assert_non_null(strstr(error.message, "another run"));
    trace_close(first);
    trace_close(second);
}

static void other_files_are_never_overwritten(void **state)
{
    (void)state;
    sqlite3 *db;
    sqlite3_open("theirs.db", &db);
    sqlite3_exec(db, "CREATE TABLE t (x); INSERT INTO t VALUES (7)", NULL, NULL, NULL);
    sqlite3_close(db);
    assert_int_equal(file_write("notes.db", "notes", 5, NULL), ACLSIM_OK);
    const char *const paths[] = {"theirs.db", "notes.db", ".", "/dev/null", "missing/t.db", ""};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        trace_writer *writer;
        assert_int_not_equal(trace_open(&(trace_config){.path = paths[i]}, &writer, NULL), 0);
    }
    assert_rows("theirs.db", "SELECT x FROM t", "7");

    assert_int_equal(rename("notes.db", "t.1.db"), 0);
    assert_int_equal(file_write("t.db", "", 0, NULL), ACLSIM_OK);
    record("t.db", "run", -1, 1);
    record("t.db", "run", -1, 2);
    assert_kernels("t.2.db", 2);
    struct stat info;
    assert_true(stat("t.1.db", &info) == 0 && info.st_size == 5);
}

static int wait_for(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void an_idle_program_that_is_killed_loses_nothing(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        add_launches(open_trace("t.db", NULL, -1), 3);
        sleep(1);
        raise(SIGKILL);
    }
    assert_true(WIFSIGNALED(wait_for(child)));
    assert_kernels("t.db", 3);
    trace_set set;
    assert_int_equal(trace_set_find("t.db", &set, NULL), ACLSIM_OK);
    trace_set_settle(&set);
    trace_set_free(&set);
    assert_int_not_equal(access("t.db-wal", F_OK), 0);
    assert_kernels("t.db", 3);
}

static void a_forked_child_leaves_the_trace_alone(void **state)
{
    (void)state;
    trace_writer *writer = open_trace("t.db", NULL, -1);
    add_launches(writer, 2);
    pid_t child = fork();
    if (child == 0) {
        add_launches(writer, 50);
        trace_close(writer);
        _exit(0);
    }
    assert_int_equal(wait_for(child), 0);
    add_launches(writer, 1);
    trace_close(writer);
    assert_kernels("t.db", 3);
}

static void a_full_disk_gives_one_warning(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000});
        if (!freopen("stderr.txt", "w", stderr))
            _exit(1);
        trace_writer *writer = open_trace("t.db", NULL, -1);
        add_launches(writer, 5);
        trace_flush(writer);
        add_launches(writer, 60000);
        trace_close(writer);
        _exit(fclose(stderr));
    }
    assert_int_equal(wait_for(child), 0);
    byte_buffer text;
    assert_int_equal(file_read("stderr.txt", 4096, &text, NULL), ACLSIM_OK);
    assert_non_null(strstr(text.data, "warning: cannot write the trace"));
    assert_ptr_equal(strchr(text.data, '\n'), text.data + text.size - 1);
    buffer_free(&text);
    assert_rows("t.db", "SELECT count(*) BETWEEN 5 AND 10000 FROM kernels", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(views_show_what_was_added),
        SCRATCH_TEST(a_version_1_file_opens_whole),
        SCRATCH_TEST(values_mode_has_no_times),
        SCRATCH_TEST(threads_lose_nothing_while_a_reader_looks_on),
        SCRATCH_TEST(a_finished_writer_still_records),
        SCRATCH_TEST(a_run_is_a_set_and_the_next_replaces_it),
        SCRATCH_TEST(a_run_in_progress_is_joined_or_left_alone),
        SCRATCH_TEST(other_files_are_never_overwritten),
        SCRATCH_TEST(an_idle_program_that_is_killed_loses_nothing),
        SCRATCH_TEST(a_forked_child_leaves_the_trace_alone),
        SCRATCH_TEST(a_full_disk_gives_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
