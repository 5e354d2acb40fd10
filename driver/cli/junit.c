#include "driver/cli/junit.h"

#include <jansson.h>
#include <string.h>
#include <sys/wait.h>

static bool is_utf8(const char *text, size_t length)
{
    json_t *string = json_stringn(text, length);
    json_decref(string);
    return string != NULL;
}

/* What XML cannot hold becomes '?'. */
static void put_text(const char *text, size_t length, byte_buffer *out)
{
    bool keeps_high = is_utf8(text, length);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (strchr("<>&\"", c))
            buffer_printf(out, "&#%d;", c);
        else
            buffer_printf(out, "%c", (c < ' ' && c != '\n') || (c > 127 && !keeps_high) ? '?' : c);
    }
}

static void put_attribute(const char *name, const char *value, byte_buffer *out)
{
    buffer_printf(out, " %s=\"", name);
    put_text(value, strcspn(value, "\n"), out);
    buffer_printf(out, "\"");
}

static void print_finding(const junit_run *run, size_t index, byte_buffer *out)
{
    const junit_finding *finding = &run->findings[index];
    const char *kind = finding->kind, *message = finding->message;
    const char *element = finding->fails ? "failure" : "system-err";
    buffer_printf(out, "    <testcase");
    put_attribute("classname", run->program, out);
    buffer_printf(out, " name=\"");
    put_text(kind, strlen(kind), out);
    buffer_printf(out, " %zu\">\n      <%s", index + 1, element);
    if (finding->fails) {
        put_attribute("type", kind, out);
        put_attribute("message", message, out);
    }
    buffer_printf(out, ">");
    put_text(message, strlen(message), out);
    buffer_printf(out, "</%s>\n    </testcase>\n", element);
}

void junit_print(const junit_run *run, byte_buffer *out)
{
    size_t count = run->count, failures = 0;
    for (size_t i = 0; i < count; i++)
        failures += run->findings[i].fails;
    buffer_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"aclsim check\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\">\n"
        "    <testcase",
        count + 1, failures, run->wait_status != 0);
    put_attribute("classname", run->program, out);
    buffer_printf(out, " name=\"exit status\">");
    if (WIFSIGNALED(run->wait_status))
        buffer_printf(out, "<error message=\"ended by signal %d\"/>", WTERMSIG(run->wait_status));
    else if (run->wait_status)
        buffer_printf(out, "<error message=\"exited with %d\"/>", WEXITSTATUS(run->wait_status));
    buffer_printf(out, "</testcase>\n");
    for (size_t i = 0; i < count; i++)
        print_finding(run, i, out);
    buffer_printf(out, "  </testsuite>\n</testsuites>\n");
}
