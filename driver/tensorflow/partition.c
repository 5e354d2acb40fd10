/*
 * A node's stage counts how often a path to it leaves a cluster. Nodes of one stage, region and
 * device form a cluster, and as no path leads back to an earlier stage, there is no cycle.
 */
#include "driver/tensorflow/partition.h"

#include <string.h>

#include "driver/tensorflow/settings.h"
#include "isa/base/dtype.h"

bool is_on_our_device(const Pb__Node *node)
{
    return node->device && strstr(node->device, tf_device_type);
}

static bool all_types_in(const node_ports *ports, uint32_t types)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!dtype_in_set(type_from_tf(ports->items[i].type), types))
            return false;
    return true;
}

static bool is_member(const member *m)
{
    return m->role == KNOWN || m->role == COMPUTED;
}

static role role_of(const flow *f, member *members, int at)
{
    const flow_node *node = &f->nodes[at];
    member *m = &members[at];
    m->rule = rule_find(node->def->op);
    if (!m->rule || m->rule->flags & (READS_VARIABLE | DRAWS_RANDOM) ||
        !node_signature(f->memory, node->def, &m->inputs, &m->outputs) ||
        m->inputs.count != node->data_count || !all_types_in(&m->inputs, ~0U) ||
        !all_types_in(&m->outputs, ~0U))
        return OUTSIDE;
    if (flow_is(node, "Const"))
        return LITERAL;
    if (m->preserved)
        return OUTSIDE;

    size_t sources[COMPUTED + 1] = {0};
    const char *source_device = NULL;
    for (size_t i = 0; i < node->data_count; i++) {
        const member *source = &members[node->inputs[i].node];
        if (m->rule->constants & ARG(m->inputs.items[i].arg) && source->role != LITERAL &&
            source->role != KNOWN)
            return OUTSIDE;
        sources[source->role]++;
        source_device = is_member(source) ? source->device : source_device;
    }
    bool placed_here = is_on_our_device(node->def);
    m->device = placed_here ? node->def->device : source_device;
    if (!m->device)
        return OUTSIDE;
    if (m->rule->flags & READS_SHAPE)
        return placed_here ? KNOWN : OUTSIDE;
    if (sources[KNOWN] && !sources[OUTSIDE] && !sources[COMPUTED] &&
        all_types_in(&m->outputs, TYPE(I32) | TYPE(I64)))
        return KNOWN;

    /* TensorFlow puts work on int32 on the host, but it need not go there for the device's data. */
    const char *attr = rule_type_attr(m->rule);
    const Pb__Value *type = attr ? node_attr(node->def, attr) : NULL;
    if (type && type->type == TF_INT32 && !(m->rule->types & TYPE(I32)))
        return sources[COMPUTED] && m->rule->types & TYPE(I64) ? COMPUTED : OUTSIDE;
    if (!placed_here || (type && !dtype_in_set(type_from_tf(type->type), m->rule->types)))
        return OUTSIDE;
    if (m->rule->flags & BUILT_IN && !sources[COMPUTED] && !sources[KNOWN])
        return OUTSIDE;
    return m->rule->flags & BUILT_IN && !(m->rule->flags & VIEW) ? OUTSIDE : COMPUTED;
}

static bool may_share(const flow *f, const member *members, int a, int b)
{
    return is_member(&members[a]) && is_member(&members[b]) &&
           f->nodes[a].region == f->nodes[b].region &&
           strcmp(members[a].device, members[b].device) == 0;
}

static void assign_stage(const flow *f, member *members, int at)
{
    const flow_node *node = &f->nodes[at];
    for (size_t i = 0; i < node->def->n_inputs; i++) {
        int from = node->inputs[i].node;
        int stage =
            members[from].stage + (is_member(&members[from]) && !may_share(f, members, from, at));
        if (!flow_is(&f->nodes[from], "NextIteration") && stage > members[at].stage)
            members[at].stage = stage;
    }
}

/* Any input of a loop may reach any result, by the edges that close it. True if a stage rose. */
static bool follow_loops(const flow *f, member *members)
{
    bool rose = false;
    for (size_t at = 0; at < f->count; at++) {
        const char *frame = flow_frame_left(f, &f->nodes[at]);
        for (size_t k = 0; frame && k < f->count; k++) {
            if (members[k].stage > members[at].stage &&
                node_text_is(f->nodes[k].def, "frame_name", frame)) {
                members[at].stage = members[k].stage;
                rose = true;
            }
        }
    }
    return rose;
}

/*
 * Variables are kept in float32 so that small steps add up. So what leads to a variable's update,
 * and to no product, keeps its types whatever the precision mode.
 */
static void protect_updates(const flow *f, const member *members)
{
    enum { TO_UPDATE = 1, TO_PRODUCT = 2 };
    unsigned char *leads = ARENA_NEW(f->memory, unsigned char, f->count);
    for (size_t i = f->count; leads && i-- > 0;) {
        int at = f->order[i];
        const flow_node *node = &f->nodes[at];
        unsigned flags = members[at].rule ? members[at].rule->flags : 0;
        leads[at] |= flags & PRODUCT ? TO_PRODUCT : 0;
        leads[at] |=
            (flags & UPDATES) == UPDATES || flow_is(node, "AssignVariableOp") ? TO_UPDATE : 0;
        for (size_t k = 0; k < node->data_count; k++)
            leads[node->inputs[k].node] |= leads[at];
        if (leads[at] != TO_UPDATE || members[at].role != COMPUTED ||
            node_attr(node->def, "_keep_dtype"))
            continue;
        Pb__Value *keep = node_add_attr(f->memory, node->def, "_keep_dtype");
        if (keep)
            keep->has_integer = keep->integer = 1;
    }
}

int partition(const flow *f, member *members)
{
    int *founders = ARENA_NEW(f->memory, int, f->count), count = 0;
    for (size_t i = 0; i < f->count; i++) {
        int at = f->order[i];
        members[at].cluster = -1;
        members[at].role = role_of(f, members, at);
        assign_stage(f, members, at);
    }
    for (size_t round = 0; round < f->count && follow_loops(f, members); round++)
        for (size_t i = 0; i < f->count; i++)
            assign_stage(f, members, f->order[i]);
    /* A cluster needs a node that computes: views and shapes alone cost TensorFlow less. */
    for (int founding = 1; founders && founding >= 0; founding--) {
        for (int at = 0; at < (int)f->count; at++) {
            member *m = &members[at];
            for (int k = 0; is_member(m) && m->cluster < 0 && k < count; k++)
                if (members[founders[k]].stage == m->stage &&
                    may_share(f, members, founders[k], at))
                    m->cluster = k;
            if (founding && m->cluster < 0 && m->role == COMPUTED && !(m->rule->flags & VIEW))
                founders[m->cluster = count++] = at;
        }
    }
    protect_updates(f, members);
    return count;
}
