/* aclopAttr. Every value becomes a flat list of int64s or floats, or one string. */
#include <acl/acl_op.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"

static void destroy(void *attrs)
{
    om_attrs_free(attrs);
    free(attrs);
}

const handle_kind attrs_kind = {"attribute set", destroy};

aclopAttr *aclopCreateAttr(void)
{
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call, open_object(&call, &attrs_kind, calloc(1, sizeof(om_attrs)), &handle));
    return handle;
}

void aclopDestroyAttr(const aclopAttr *attr)
{
    acl_call call;
    ACL_RUN(&call, attr ? acl_destroy(&call, &attrs_kind, attr) : ACLSIM_OK);
}

typedef enum item_type { BOOLS, INTS, TYPES, FLOATS, STRINGS, INT_LISTS } item_type;

typedef struct item_list {
    item_type type;
    int count;
    const void *values;
    const int *lengths; /* of INT_LISTS */
} item_list;

static aclsim_status flatten(acl_call *call, item_list list, byte_buffer *out)
{
    if (list.count < 0)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a list has %d values", list.count);
    if (list.count > 0 && (!list.values || (list.type == INT_LISTS && !list.lengths)))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a list of %d values is NULL", list.count);
    for (int i = 0; i < list.count; i++) {
        if (list.type == FLOATS) {
            buffer_append(out, (const float *)list.values + i, sizeof(float));
        } else if (list.type == STRINGS) {
            const char *string = ((const char *const *)list.values)[i];
            ACL_REQUIRE(call, string);
            buffer_printf(out, "%s%s", i ? "," : "", string);
        } else if (list.type == INT_LISTS) {
            const int64_t *row = ((const int64_t *const *)list.values)[i];
            TRY(flatten(call, (item_list){INTS, list.lengths[i], row, NULL}, out));
        } else {
            int64_t number = list.type == BOOLS   ? ((const uint8_t *)list.values)[i] != 0
                             : list.type == TYPES ? ((const aclDataType *)list.values)[i]
                                                  : ((const int64_t *)list.values)[i];
            buffer_append(out, &number, sizeof number);
        }
    }
    return out->failed ? out_of_memory(&call->error) : ACLSIM_OK;
}

static aclsim_status store(acl_call *call, aclopAttr *handle, const char *name, item_list list)
{
    om_attrs *attrs = acl_object(call, &attrs_kind, handle);
    if (!attrs)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, name);
    op_attr_kind kind = list.type == FLOATS    ? OP_ATTR_FLOATS
                        : list.type == STRINGS ? OP_ATTR_STRING
                                               : OP_ATTR_INTS;
    byte_buffer value = {0};
    aclsim_status status = flatten(call, list, &value);
    if (status == ACLSIM_OK)
        status = om_attrs_set(attrs, name, kind, value.data, value.size, &call->error);
    buffer_free(&value);
    return status;
}

static aclError set(const char *function, aclopAttr *attr, const char *name, item_type type,
                    int count, const void *values)
{
    acl_call call;
    item_list items = {type, count, values, NULL};
    acl_enter(&call, function);
    return acl_leave(&call, ACL_WORK(&call, store(&call, attr, name, items)));
}

aclError aclopSetAttrBool(aclopAttr *attr, const char *attrName, uint8_t attrValue)
{
    return set(__func__, attr, attrName, BOOLS, 1, &attrValue);
}

aclError aclopSetAttrInt(aclopAttr *attr, const char *attrName, int64_t attrValue)
{
    return set(__func__, attr, attrName, INTS, 1, &attrValue);
}

aclError aclopSetAttrFloat(aclopAttr *attr, const char *attrName, float attrValue)
{
    return set(__func__, attr, attrName, FLOATS, 1, &attrValue);
}

aclError aclopSetAttrString(aclopAttr *attr, const char *attrName, const char *attrValue)
{
    return set(__func__, attr, attrName, STRINGS, 1, &attrValue);
}

aclError aclopSetAttrDataType(aclopAttr *attr, const char *attrName, aclDataType attrValue)
{
    return set(__func__, attr, attrName, TYPES, 1, &attrValue);
}

aclError aclopSetAttrListBool(aclopAttr *attr, const char *attrName, int numValues,
                              const uint8_t *values)
{
    return set(__func__, attr, attrName, BOOLS, numValues, values);
}

aclError aclopSetAttrListInt(aclopAttr *attr, const char *attrName, int numValues,
                             const int64_t *values)
{
    return set(__func__, attr, attrName, INTS, numValues, values);
}

aclError aclopSetAttrListFloat(aclopAttr *attr, const char *attrName, int numValues,
                               const float *values)
{
    return set(__func__, attr, attrName, FLOATS, numValues, values);
}

aclError aclopSetAttrListString(aclopAttr *attr, const char *attrName, int numValues,
                                const char **values)
{
    return set(__func__, attr, attrName, STRINGS, numValues, values);
}

aclError aclopSetAttrListDataType(aclopAttr *attr, const char *attrName, int numValues,
                                  const aclDataType values[])
{
    return set(__func__, attr, attrName, TYPES, numValues, values);
}

aclError aclopSetAttrListListInt(aclopAttr *attr, const char *attrName, int numLists,
                                 const int *numValues, const int64_t *const values[])
{
    acl_call call;
    item_list lists = {INT_LISTS, numLists, values, numValues};
    return ACL_RUN(&call, store(&call, attr, attrName, lists));
}
