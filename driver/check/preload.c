#undef _FORTIFY_SOURCE /* it would define some of these functions inline */
#include "driver/check/preload.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* The C library's own function of that name. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = dlsym(RTLD_NEXT, #name);                                                       \
        (__typeof__(&(name)))found;                                                                \
    })

static const preload_hooks *_Atomic hooks;
static struct sigaction programs[2]; /* what it has asked for on SIGSEGV and SIGTRAP */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */

/* ---- Signals ---- */

static struct sigaction *programs_action(int number)
{
    if (!hooks || (number != SIGSEGV && number != SIGTRAP))
        return NULL;
    return &programs[number == SIGTRAP];
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int cause = errno;
    bool handled = hooks->signal(number, info, context);
    errno = cause;
    struct sigaction *asked = &programs[number == SIGTRAP], action = *asked;
    if (handled || (action.sa_handler == SIG_IGN && info->si_code <= 0))
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (number == SIGTRAP || info->si_code <= 0) /* a fault comes again by itself */
            raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        asked->sa_handler = SIG_DFL;
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    REAL(pthread_sigmask)(SIG_BLOCK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static int install(int number)
{
    int stack = programs[number == SIGTRAP].sa_flags & SA_ONSTACK;
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | stack};
    return REAL(sigaction)(number, &ours, NULL);
}

void aclsim_preload_attach(const preload_hooks *given)
{
    if (hooks)
        return;
    REAL(sigaction)(SIGSEGV, NULL, &programs[0]);
    REAL(sigaction)(SIGTRAP, NULL, &programs[1]);
    hooks = given;
    install(SIGSEGV);
    install(SIGTRAP);
}

/* The system kills a thread that faults while it blocks the signal. */
static void spare(sigset_t *set)
{
    sigdelset(set, SIGSEGV);
    sigdelset(set, SIGTRAP);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction *asked = programs_action(number), given = {0};
    if (action) {
        given = *action;
        spare(&given.sa_mask);
    }
    if (!asked)
        return REAL(sigaction)(number, action ? &given : NULL, old);
    if (old)
        *old = *asked;
    if (action)
        *asked = given;
    return install(number);
}

static sighandler_t replace(int number, sighandler_t handler, int flags)
{
    struct sigaction old = *programs_action(number);
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    return old.sa_handler;
}

sighandler_t signal(int number, sighandler_t handler)
{
    return programs_action(number) ? replace(number, handler, 0) : REAL(signal)(number, handler);
}

/* What `signal` becomes under -std=c11. */
sighandler_t __sysv_signal(int number, sighandler_t handler) /* NOLINT: the C library's name */
{
    return programs_action(number) ? replace(number, handler, (int)(SA_RESETHAND | SA_NODEFER))
                                   : REAL(__sysv_signal)(number, handler);
}

#define WRAP_MASK(name)                                                                            \
    int name(int how, const sigset_t *set, sigset_t *old)                                          \
    {                                                                                              \
        sigset_t kept;                                                                             \
        if (!set || how == SIG_UNBLOCK)                                                            \
            return REAL(name)(how, set, old);                                                      \
        kept = *set;                                                                               \
        spare(&kept);                                                                              \
        return REAL(name)(how, &kept, old);                                                        \
    }

WRAP_MASK(sigprocmask)
WRAP_MASK(pthread_sigmask)

/* ---- Buffers that the system reads or writes, where a protected page would give EFAULT ---- */

static void *show(const void *data, size_t bytes, bool is_written, const void *caller)
{
    const preload_hooks *current = hooks;
    return current && bytes ? current->buffer(data, bytes, is_written, caller) : (void *)data;
}

/* How many parts to show: none if the system will refuse the list. */
static size_t count_parts(const struct iovec *parts, size_t count)
{
    return hooks && parts && count <= IOV_MAX ? count : 0;
}

static struct iovec *show_parts(const struct iovec *parts, size_t count, struct iovec *shown,
                                bool is_written, const void *caller)
{
    for (size_t i = 0; i < count; i++)
        shown[i] = (struct iovec){show(parts[i].iov_base, parts[i].iov_len, is_written, caller),
                                  parts[i].iov_len};
    return count ? shown : (struct iovec *)parts;
}

#define CALLER __builtin_return_address(0)

ssize_t sendmsg(int file, const struct msghdr *message, int flags)
{
    size_t count = message ? count_parts(message->msg_iov, message->msg_iovlen) : 0;
    if (!count)
        return REAL(sendmsg)(file, message, flags);
    struct iovec *shown = alloca(count * sizeof *shown);
    struct msghdr copy = *message;
    copy.msg_iov = show_parts(message->msg_iov, count, shown, false, CALLER);
    return REAL(sendmsg)(file, &copy, flags);
}

ssize_t recvmsg(int file, struct msghdr *message, int flags)
{
    size_t count = message ? count_parts(message->msg_iov, message->msg_iovlen) : 0;
    if (!count)
        return REAL(recvmsg)(file, message, flags);
    struct iovec *shown = alloca(count * sizeof *shown);
    struct msghdr copy = *message;
    copy.msg_iov = show_parts(message->msg_iov, count, shown, true, CALLER);
    ssize_t result = REAL(recvmsg)(file, &copy, flags);
    copy.msg_iov = message->msg_iov;
    *message = copy;
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarations */
#define WRAP(result, name, parameters, arguments)                                                  \
    result name parameters;                                                                        \
    result name parameters                                                                         \
    {                                                                                              \
        return REAL(name) arguments;                                                               \
    }
#define IN(bytes) show(data, bytes, true, CALLER)
#define OUT(bytes) show(data, bytes, false, CALLER)

#define WRAP_VECTOR(name, is_written, parameters, arguments)                                       \
    ssize_t name parameters                                                                        \
    {                                                                                              \
        size_t count = count_parts(parts, (size_t)n);                                              \
        struct iovec *shown = alloca((count + 1) * sizeof *shown);                                 \
        parts = show_parts(parts, count, shown, is_written, CALLER);                               \
        return REAL(name) arguments;                                                               \
    }
#define PARTS int file, const struct iovec *parts, int n
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C library's names */
/* clang-format off */
WRAP(ssize_t, read, (int file, void *data, size_t n), (file, IN(n), n))
WRAP(ssize_t, __read_chk, (int file, void *data, size_t n, size_t room), (file, IN(n), n, room))
WRAP(ssize_t, pread, (int file, void *data, size_t n, off_t at), (file, IN(n), n, at))
WRAP(ssize_t, pread64, (int file, void *data, size_t n, off64_t at), (file, IN(n), n, at))
WRAP(ssize_t, recv, (int file, void *data, size_t n, int flags), (file, IN(n), n, flags))
WRAP(size_t, fread, (void *data, size_t size, size_t n, FILE *file), (IN(size * n), size, n, file))
WRAP(size_t, __fread_chk, (void *data, size_t room, size_t size, size_t n, FILE *file),
     (IN(size * n), room, size, n, file))
WRAP(ssize_t, write, (int file, const void *data, size_t n), (file, OUT(n), n))
WRAP(ssize_t, pwrite, (int file, const void *data, size_t n, off_t at), (file, OUT(n), n, at))
WRAP(ssize_t, pwrite64, (int file, const void *data, size_t n, off64_t at), (file, OUT(n), n, at))
WRAP(ssize_t, send, (int file, const void *data, size_t n, int flags), (file, OUT(n), n, flags))
WRAP(size_t, fwrite, (const void *data, size_t size, size_t n, FILE *file),
     (OUT(size * n), size, n, file))
WRAP(ssize_t, __pread_chk, (int file, void *data, size_t n, off_t at, size_t room),
     (file, IN(n), n, at, room))
WRAP(ssize_t, __pread64_chk, (int file, void *data, size_t n, off64_t at, size_t room),
     (file, IN(n), n, at, room))
WRAP(ssize_t, __recv_chk, (int file, void *data, size_t n, size_t room, int flags),
     (file, IN(n), n, room, flags))
WRAP(ssize_t, recvfrom,
     (int file, void *data, size_t n, int flags, __SOCKADDR_ARG from, socklen_t *length),
     (file, IN(n), n, flags, from, length))
WRAP(ssize_t, __recvfrom_chk,
     (int file, void *data, size_t n, size_t room, int flags, __SOCKADDR_ARG from, socklen_t *length),
     (file, IN(n), n, room, flags, from, length))
WRAP(ssize_t, sendto,
     (int file, const void *data, size_t n, int flags, __CONST_SOCKADDR_ARG to, socklen_t length),
     (file, OUT(n), n, flags, to, length))
WRAP(ssize_t, getrandom, (void *data, size_t n, unsigned flags), (IN(n), n, flags))
WRAP_VECTOR(readv, true, (PARTS), (file, parts, n))
WRAP_VECTOR(preadv, true, (PARTS, off_t at), (file, parts, n, at))
WRAP_VECTOR(preadv64, true, (PARTS, off64_t at), (file, parts, n, at))
WRAP_VECTOR(preadv2, true, (PARTS, off_t at, int flags), (file, parts, n, at, flags))
WRAP_VECTOR(preadv64v2, true, (PARTS, off64_t at, int flags), (file, parts, n, at, flags))
WRAP_VECTOR(writev, false, (PARTS), (file, parts, n))
WRAP_VECTOR(pwritev, false, (PARTS, off_t at), (file, parts, n, at))
WRAP_VECTOR(pwritev64, false, (PARTS, off64_t at), (file, parts, n, at))
WRAP_VECTOR(pwritev2, false, (PARTS, off_t at, int flags), (file, parts, n, at, flags))
WRAP_VECTOR(pwritev64v2, false, (PARTS, off64_t at, int flags), (file, parts, n, at, flags))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
