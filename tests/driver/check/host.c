/* What the host does near a pending copy of pinned memory. Usage: host SCENE */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <acl/acl.h>
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BYTES = 3 * 4096, FIRST = 100, COPIED = 8192 };

static volatile char *pinned;
static void *device;
static sigjmp_buf escape;
static volatile sig_atomic_t caught;

static void download(void)
{
    assert(!aclrtMemcpyAsync((char *)pinned + FIRST, COPIED, device, COPIED,
                             ACL_MEMCPY_DEVICE_TO_HOST, NULL));
}

static void upload(void)
{
    assert(!aclrtMemcpyAsync(device, COPIED, (char *)pinned + FIRST, COPIED,
                             ACL_MEMCPY_HOST_TO_DEVICE, NULL));
}

static void neighbours(void)
{
    int zeros = open("/dev/zero", O_RDWR);
    download();
    assert(read(zeros, (char *)pinned, FIRST) == FIRST);
    assert(write(zeros, (char *)pinned, FIRST) == FIRST);
    pinned[FIRST - 1] = 1;
    pinned[FIRST + COPIED] = 2;
    memset((char *)pinned + FIRST + COPIED + 1, 3, BYTES - FIRST - COPIED - 1);
    assert(!aclrtSynchronizeStream(NULL));
    assert(pinned[FIRST - 1] == 1 && pinned[FIRST] == 9 && pinned[FIRST + COPIED] == 2);
    upload();
    assert(pinned[FIRST] == 9); /* both only read */
}

static void after_a_neighbour(void)
{
    download();
    pinned[FIRST - 1] = 1;
    pinned[FIRST] = 1; /* after_a_neighbour: */
}

static void after_many_neighbours(void)
{
    int sum = 0;
    download();
    for (int i = 0; i <= FIRST; i++)
        sum += pinned[i]; /* after_many_neighbours: */
    (void)sum;
}

static void wide_store(void)
{
    volatile uint64_t *word = (volatile uint64_t *)(pinned + FIRST - 4);
    upload();
    *word = UINT64_MAX; /* wide_store: */
}

static void other_calls_beside(void)
{
    int pair[2], zeros = open("/dev/zero", O_RDWR);
    struct iovec parts[FIRST];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = FIRST};
    for (int i = 0; i < FIRST; i++)
        parts[i] = (struct iovec){(char *)pinned + i, 1};
    assert(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    download();
    assert(getrandom((char *)pinned, FIRST, 0) == FIRST);
    assert(sendto(pair[0], (char *)pinned, FIRST, 0, NULL, 0) == FIRST);
    assert(recvfrom(pair[1], (char *)pinned, FIRST, 0, NULL, NULL) == FIRST);
    assert(sendmsg(pair[0], &message, 0) == FIRST);
    message.msg_iovlen = 2;
    assert(recvmsg(pair[1], &message, 0) == 2);
    assert(message.msg_flags == MSG_TRUNC && message.msg_iov == parts);
    assert(readv(zeros, parts, FIRST) == FIRST && preadv(zeros, parts, FIRST, 0) == FIRST);
    assert(preadv2(zeros, parts, FIRST, 0, 0) == FIRST);
}

static void socket_write(void)
{
    int pair[2];
    struct msghdr message = {.msg_iov = &(struct iovec){(char *)pinned, FIRST + 1},
                             .msg_iovlen = 1};
    assert(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    download();
    assert(sendmsg(pair[0], &message, 0) == FIRST + 1); /* socket_write: */
}

static void system_read(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    upload();
    assert(read(zeros, (char *)pinned, BYTES) == BYTES); /* system_read: */
}

static void stdio_write(void)
{
    FILE *file = tmpfile();
    download();
    assert(fwrite((char *)pinned, 1, BYTES, file) == BYTES); /* stdio_write: */
    fclose(file);
}

static void on_fault(int number)
{
    caught = number;
    siglongjmp(escape, 1);
}

static void own_handler(void)
{
    struct sigaction now;
    signal(SIGSEGV, on_fault);
    assert(!sigaction(SIGSEGV, NULL, &now) && now.sa_handler == on_fault);
    download();
    assert(pinned[FIRST] == 0 && !caught); /* own_handler: */
    for (volatile int i = 0; i < 2; i++) {
        caught = 0;
        if (!sigsetjmp(escape, 1))
            *(volatile char *)on_fault = 0;
        assert(caught == SIGSEGV);
    }
}

static void blocked_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    upload();
    pinned[FIRST] = 1; /* blocked_signals: */
}

static void refill(void *unused)
{
    (void)unused;
    pinned[FIRST]++;
}

static void in_callbacks(void)
{
    aclrtStream stream;
    assert(!aclrtCtxGetCurrentDefaultStream(&stream));
    for (int i = 0; i < 20; i++) {
        download();
        assert(!aclrtLaunchHostFunc(stream, refill, NULL));
        upload();
    }
    assert(!aclrtSynchronizeStream(NULL) && pinned[FIRST] == 29);
}

static void after_the_free(void)
{
    volatile char *freed;
    assert(!aclrtMallocHost((void **)&freed, 10));
    freed[0] = 5;
    assert(!aclrtFreeHost((void *)freed));
    assert(freed[0] == 5); /* after_the_free: */
}

static void free_pinned(void)
{
    free((char *)pinned); /* free_pinned: */
    abort();
}

static void free_device(void)
{
    void *second;
    assert(!aclrtMalloc(&second, 100, 0));
    free(second); /* free_device: */
}

static void before_the_start(void)
{
    pinned[-1] = 1; /* before_the_start: */
}

static void plain_crash(void)
{
    signal(SIGSEGV, SIG_DFL);
    *(volatile char *)on_fault = 0;
}

#define SCENE(name)                                                                                \
    if (argc > 1 && strcmp(argv[1], #name) == 0)                                                   \
    name()

int main(int argc, char **argv)
{
    assert(!aclrtSetDevice(0) && !aclrtMallocHost((void **)&pinned, BYTES));
    assert(!aclrtMalloc(&device, COPIED, 0) && !aclrtMemset(device, COPIED, 9, COPIED));
    SCENE(neighbours);
    SCENE(after_a_neighbour);
    SCENE(after_many_neighbours);
    SCENE(wide_store);
    SCENE(other_calls_beside);
    SCENE(socket_write);
    SCENE(system_read);
    SCENE(stdio_write);
    SCENE(own_handler);
    SCENE(blocked_signals);
    SCENE(in_callbacks);
    SCENE(after_the_free);
    SCENE(free_pinned);
    SCENE(free_device);
    SCENE(before_the_start);
    SCENE(plain_crash);
    assert(!aclrtSynchronizeStream(NULL) && !aclrtFree(device) && !aclrtFreeHost((void *)pinned));
    assert(!aclrtResetDevice(0));
    puts("ended");
    return 0;
}
