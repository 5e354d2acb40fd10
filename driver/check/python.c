/* The interpreter's functions are looked up by name, so that one build serves every Python. */
#include "driver/check/python.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define FUNCTIONS(F)                                                                               \
    F(int, Py_IsInitialized, (void))                                                               \
    F(void *, PyGILState_GetThisThreadState, (void))                                               \
    F(int, PyGILState_Check, (void))                                                               \
    F(int, PyGILState_Ensure, (void))                                                              \
    F(void, PyGILState_Release, (int))                                                             \
    F(void, PyErr_Fetch, (void **, void **, void **))                                              \
    F(void, PyErr_Restore, (void *, void *, void *))                                               \
    F(void *, PyEval_GetFrame, (void))                                                             \
    F(void *, PyObject_GetAttrString, (void *, const char *))                                      \
    F(void *, PyDict_GetItemString, (void *, const char *))                                        \
    F(const char *, PyUnicode_AsUTF8, (void *))                                                    \
    F(int, PyFrame_GetLineNumber, (void *))                                                        \
    F(void, Py_DecRef, (void *))

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define FIELD(result, name, parameters) result(*name) parameters;
    FUNCTIONS(FIELD)
    int (*PyGC_Disable)(void), (*PyGC_Enable)(void); /* since 3.10 */
    bool found;
} py;

static void look_up(void)
{
    py.found = true;
#define LOOK_UP(result, name, parameters)                                                          \
    py.found = py.found && (py.name = dlsym(RTLD_DEFAULT, #name));
    FUNCTIONS(LOOK_UP)
    py.PyGC_Disable = py.found ? dlsym(RTLD_DEFAULT, "PyGC_Disable") : NULL;
    py.PyGC_Enable = py.found ? dlsym(RTLD_DEFAULT, "PyGC_Enable") : NULL;
}

/* Borrowed: the frames under way keep all that we ask for alive. */
static void *attribute(void *object, const char *name)
{
    void *value = object ? py.PyObject_GetAttrString(object, name) : NULL;
    py.Py_DecRef(value);
    return value;
}

static const char *text_of(void *string)
{
    const char *text = string ? py.PyUnicode_AsUTF8(string) : NULL;
    return text ? text : "?";
}

static bool is_in_binding(void *frame)
{
    void *globals = attribute(frame, "f_globals");
    const char *module = text_of(globals ? py.PyDict_GetItemString(globals, "__name__") : NULL);
    return strcmp(module, "acl") == 0 || strncmp(module, "acl.", 4) == 0;
}

static void walk(int max_frames, byte_buffer *lines)
{
    void *code;
    for (void *frame = py.PyEval_GetFrame(); max_frames && (code = attribute(frame, "f_code"));
         frame = attribute(frame, "f_back")) {
        if (is_in_binding(frame))
            continue;
        buffer_printf(lines, "%s:%d (%s)\n", text_of(attribute(code, "co_filename")),
                      py.PyFrame_GetLineNumber(frame), text_of(attribute(code, "co_name")));
        max_frames--;
    }
}

void python_stack(bool may_wait, int max_frames, byte_buffer *lines)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up);
    if (!py.found || !py.Py_IsInitialized() || !py.PyGILState_GetThisThreadState() ||
        (!may_wait && !py.PyGILState_Check()))
        return;
    void *type, *value, *traceback;
    int state = py.PyGILState_Ensure();
    bool collects = py.PyGC_Disable && py.PyGC_Disable(); /* finalisers would call us again */
    py.PyErr_Fetch(&type, &value, &traceback);
    walk(max_frames, lines);
    py.PyErr_Restore(type, value, traceback);
    if (collects)
        py.PyGC_Enable();
    py.PyGILState_Release(state);
}
