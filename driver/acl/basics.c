/* Versions, element sizes and fp16 conversion: what needs no device. */
#include <acl/acl.h>
#include <math.h>
#include <stdio.h>

#include "driver/acl/call.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

#define LARGEST_F16 0x7bff

static aclsim_status get_version(acl_call *call, int32_t *major, int32_t *minor, int32_t *patch)
{
    ACL_REQUIRE(call, major);
    ACL_REQUIRE(call, minor);
    ACL_REQUIRE(call, patch);
    *major = ACL_MAJOR_VERSION;
    *minor = ACL_MINOR_VERSION;
    *patch = ACL_PATCH_VERSION;
    return ACLSIM_OK;
}

aclError aclrtGetVersion(int32_t *majorVersion, int32_t *minorVersion, int32_t *patchVersion)
{
    acl_call call;
    return ACL_RUN(&call, get_version(&call, majorVersion, minorVersion, patchVersion));
}

/* There is one package, so every name gets the API's version. */
static aclsim_status package_version(acl_call *call, const char *package, char *text,
                                     int32_t *number)
{
    ACL_REQUIRE(call, package);
    if (text)
        snprintf(text, ACL_PKG_VERSION_MAX_SIZE, "%d.%d.%d", ACL_MAJOR_VERSION, ACL_MINOR_VERSION,
                 ACL_PATCH_VERSION);
    else if (number)
        *number =
            ACL_MAJOR_VERSION * 10000000 + ACL_MINOR_VERSION * 100000 + ACL_PATCH_VERSION * 1000;
    else
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the place for the version is NULL");
    return ACLSIM_OK;
}

aclError aclsysGetVersionStr(const char *pkgName, char *versionStr)
{
    acl_call call;
    return ACL_RUN(&call, package_version(&call, pkgName, versionStr, NULL));
}

aclError aclsysGetVersionNum(const char *pkgName, int32_t *versionNum)
{
    acl_call call;
    return ACL_RUN(&call, package_version(&call, pkgName, NULL, versionNum));
}

/* Programs call the rest once for each element, so they take no time and leave no row. */

size_t aclDataTypeSize(aclDataType dataType)
{
    static const uint8_t bytes_of_others[] = {
        [ACL_COMPLEX32] = 4,   [ACL_COMPLEX64] = 8,     [ACL_COMPLEX128] = 16,
        [ACL_INT4] = 1,        [ACL_UINT1] = 1,         [ACL_HIFLOAT8] = 1,
        [ACL_FLOAT8_E5M2] = 1, [ACL_FLOAT8_E4M3FN] = 1, [ACL_FLOAT8_E8M0] = 1};
    if (dtype_is_valid(dataType))
        return dtype_bytes(dataType);
    return (size_t)dataType < COUNT_OF(bytes_of_others) ? bytes_of_others[dataType] : 0;
}

float aclFloat16ToFloat(aclFloat16 value)
{
    return num_f16_to_f32(value);
}

aclFloat16 aclFloatToFloat16(float value)
{
    return isnan(value) ? LARGEST_F16 : num_f32_to_f16(value, &(num_env){.saturate = true});
}
