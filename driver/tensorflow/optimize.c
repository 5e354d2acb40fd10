/* The graph pass that TensorFlow runs on each function, after placement and its own passes. */
#include <stdlib.h>
#include <string.h>

#include "driver/tensorflow/cluster.h"
#include "driver/tensorflow/host.h"
#include "driver/tensorflow/platform.h"
#include "driver/tensorflow/settings.h"

static bool mark_preserved(const flow *f, const tf_item *item, member *members, tf_status *status)
{
    int count = 0;
    size_t bytes = 0;
    tf.GetNodesToPreserveListSize(item, &count, &bytes, status);
    char **names = ARENA_NEW(f->memory, char *, count),
         *storage = ARENA_NEW(f->memory, char, bytes);
    size_t *lengths = ARENA_NEW(f->memory, size_t, count);
    if (!names || !storage || !lengths)
        return false;
    tf.GetNodesToPreserveList(item, names, lengths, count, storage, bytes, status);
    for (int i = 0; !tf.GetCode(status) && i < count; i++) {
        int at =
            index_resolve(&f->index, arena_text(f->memory, "%.*s", (int)lengths[i], names[i])).node;
        if (at >= 0)
            members[at].preserved = true;
    }
    return !tf.GetCode(status);
}

static void release(void *data, size_t size)
{
    (void)size;
    free(data);
}

/* The clustered graph, or NULL to leave it as it is: every node still has its own kernel. */
static const Pb__Graph *clustered(arena *memory, const tf_buffer *input, const tf_item *item,
                                  tf_status *status)
{
    Pb__Graph *graph = arena_unpack(memory, &pb__graph__descriptor, input->data, input->size);
    flow f;
    if (!graph || !flow_build(memory, graph, &f) || !host_prepare(&f, graph) ||
        !flow_build(memory, graph, &f))
        return NULL;
    member *members = ARENA_NEW(memory, member, f.count);
    if (!members || !mark_preserved(&f, item, members, status))
        return NULL;
    int count = partition(&f, members);
    return !count || make_clusters(&f, members, count, graph) ? graph : NULL;
}

static void optimize(void *unused, const tf_buffer *input, const tf_item *item, tf_buffer *output,
                     tf_status *status)
{
    (void)unused;
    arena memory = {0};
    const Pb__Graph *graph = clustered(&memory, input, item, status);
    size_t size = graph ? pb__graph__get_packed_size(graph) : input->size;
    uint8_t *data = malloc(size + 1);
    if (!data)
        tf.SetStatus(status, TF_EXHAUSTED, "the host is out of memory");
    else if (graph)
        pb__graph__pack(graph, data);
    else
        memcpy(data, input->data, size);
    *output = (tf_buffer){data, data ? size : 0, release};
    arena_free(&memory);
}

void TF_InitGraph(tf_new_optimizer *request, tf_status *status)
{
    (void)status;
    request->device_type = tf_device_type;
    *request->optimizer = (tf_optimizer){.size = sizeof(tf_optimizer), .optimize = optimize};

    /* These would make operators that only TensorFlow's own devices have. */
    tf_passes *passes = request->passes;
    passes->size = TF_END_OF(tf_passes, scoped_allocator);
    passes->layout = passes->remapper = TF_OPTIMIZER_OFF;
}
