#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices/profiles/profile.h"
#include "isa/base/file.h"
#include "tests/devices/rig.h"

static aclsim_status load_text(const char *text, dev_profile **profile, aclsim_error *error)
{
    char folder[] = "/tmp/aclsim-profile-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/mine.ini", folder);
    assert_int_equal(file_write(path, text, strlen(text), error), ACLSIM_OK);
    aclsim_status status = dev_profile_load(path, NULL, 0, profile, error);
    unlink(path);
    rmdir(folder);
    return status;
}

static void builtins_have_the_published_shape(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int64_t cube_cores, vector_cores, l2_mib;
        bool has_infnan;
    } chips[] = {{"Ascend310", 2, 2, 8, false},      {"Ascend310P3", 8, 8, 16, false},
                 {"Ascend910A", 32, 32, 32, false},  {"Ascend910B", 30, 30, 32, false},
                 {"Ascend910B1", 24, 48, 192, true}, {"Ascend910B2", 24, 48, 192, true},
                 {"Ascend910B3", 20, 40, 192, true}, {"Ascend910B4", 20, 40, 96, true}};
    assert_null(dev_builtin_profile(COUNT_OF(chips)));
    for (size_t i = 0; i < COUNT_OF(chips); i++) {
        dev_profile *profile;
        assert_int_equal(dev_profile_load(dev_builtin_profile(i), NULL, 0, &profile, NULL),
                         ACLSIM_OK);
        const dev_chip *chip = dev_profile_chip(profile);
        assert_string_equal(chip->soc_name, chips[i].name);
        assert_int_equal(chip->cube_cores, chips[i].cube_cores);
        assert_int_equal(chip->vector_cores, chips[i].vector_cores);
        assert_int_equal(chip->l2_bytes, chips[i].l2_mib << 20);
        assert_int_equal(chip->has_infnan, chips[i].has_infnan);
        assert_int_equal(chip->saturates_by_default, !chips[i].has_infnan);
        for (size_t key = 0; key < PROFILE_KEYS; key++) {
            const char *note = profile->settings[key].note;
            assert_true(strstr(note, "published") == note || strstr(note, "fitted") == note ||
                        strstr(note, "guessed") == note);
        }
        dev_profile_free(profile);
    }
}

static void version_1_still_loads(void **state)
{
    (void)state;
    dev_profile *profile;
    const char *overrides[] = {"L2_MIB = 24"};
    assert_int_equal(dev_profile_load(rig_data_path("v1.profile"), overrides, 1, &profile, NULL),
                     ACLSIM_OK);
    const dev_chip *chip = dev_profile_chip(profile);
    assert_string_equal(chip->name, "Small card");
    assert_string_equal(chip->soc_name, "Ascend910B4");
    assert_int_equal(chip->vector_cores, 20);
    assert_true(chip->memory_gb_per_s == 412.5);
    assert_int_equal(chip->l2_bytes, 24 << 20);
    assert_int_equal(chip->memory_bytes, INT64_C(32) << 30);
    assert_false(chip->has_saturation);
    dev_profile_free(profile);
}

static void a_printed_profile_reads_back(void **state)
{
    (void)state;
    dev_profile *first, *second;
    const char *overrides[] = {"hbm_efficiency=0.125"};
    assert_int_equal(dev_profile_load("ascend310p3", overrides, 1, &first, NULL), ACLSIM_OK);
    byte_buffer text = {0};
    dev_profile_print(first, &text);
    assert_int_equal(load_text(text.data, &second, NULL), ACLSIM_OK);
    assert_memory_equal(&first->values, &second->values, sizeof first->values);
    assert_string_equal(second->chip.name, "Ascend310P3");
    buffer_free(&text);
    dev_profile_free(first);
    dev_profile_free(second);
}

static void files_read_as_people_save_them(void **state)
{
    (void)state;
    dev_profile *profile;
    assert_int_equal(
        load_text("\xef\xbb\xbf\r\nHBM_GB_per_s:\t3.2e3\xc2\xa0\r\n\r\n Base = \"910b3\"", &profile,
                  NULL),
        ACLSIM_OK);
    assert_true(profile->chip.memory_gb_per_s == 3200);
    assert_string_equal(profile->chip.name, "mine");
    assert_string_equal(profile->chip.soc_name, "Ascend910B3");
    dev_profile_free(profile);
}

static void mistakes_name_their_place_and_cause(void **state)
{
    (void)state;
#define BASE "base = Ascend910B2\n"
    static const char *const cases[][2] = {
        {"", "mine.ini:1: no base"},
        {"base = Ascend999", "mine.ini:1: 'Ascend999' is not a built-in chip"},
        {BASE "format_version = 2", "mine.ini:2: format_version is '2'"},
        {BASE "\nhbm_gbps = 1", "mine.ini:3: unknown key 'hbm_gbps'; the nearest is hbm_gb_per_s"},
        {BASE "l2_mb = 1", "the nearest is l2_mib"},
        {BASE "cube_cores", "mine.ini:2: expected KEY = VALUE"},
        {BASE "cube_cores =", "cube_cores must be a plain number"},
        {BASE "cube_cores = 0", "cube_cores must be from 1 to 192, not 0"},
        {BASE "cube_cores = 99999999999999999999999999", "must be from 1 to 192"},
        {BASE "cube_cores = 2.5", "must be a whole number"},
        {BASE "hbm_gb_per_s = -1", "must be from 0.1 to"},
        {BASE "hbm_gb_per_s = 1,600", "no unit or comma"},
        {BASE "hbm_gb_per_s = nan", "must be a plain number"},
        {BASE "l2_line_bytes = 500", "must be a power of two"},
        {BASE "has_bf16 = maybe", "must be true or false"},
        {BASE "l2_mib = 1\nL2_mib = 2", "mine.ini:3: L2_mib is already set on line 2"},
        {BASE "has_infnan = no\nhas_saturation = no", "a chip needs one of them"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dev_profile *profile;
        aclsim_error error;
        assert_int_not_equal(load_text(cases[i][0], &profile, &error), ACLSIM_OK);
        if (!strstr(error.message, cases[i][1]))
            fail_msg("'%s' lacks '%s'", error.message, cases[i][1]);
    }
}

/* Whatever a key's range allows must leave the simulator standing. */
static void every_key_works_at_both_ends_of_its_range(void **state)
{
    (void)state;
    static const struct {
        const char *name, *kind;
        int64_t ends[2];
    } keys[] = {
#define SECTION(title)
#define KEY(name, kind, least, most, description) {#name, #kind, {least, most}},
#include "devices/profiles/keys.def"
    };
    for (size_t i = 0; i < 2 * COUNT_OF(keys); i++) {
        char setting[100];
        snprintf(setting, sizeof setting, "%s=%lld%s", keys[i / 2].name,
                 (long long)keys[i / 2].ends[i % 2],
                 strcmp(keys[i / 2].kind, "DECIMAL") ? "" : "e-3");
        if (strcmp(setting, "hbm_mib=1") == 0)
            strcpy(setting, "hbm_mib=16"); /* the rig's memory has to fit */
        rig *chip = rig_open(DEV_MODE_TIMING, setting);
        rig_job *job = rig_launch(
            chip, 0, "vector", 3,
            "load dst=0, src=GM+32, bytes=1024, rows=4, dst_stride=1024, src_stride=4096\n"
            "barrier all\nvexp.f16 dst=0, src=0, count=2048\nbarrier all\n"
            "store dst=GM, src=0, bytes=4096\n");
        assert_int_equal(dev_run(chip->device, NULL, DEV_NO_DEADLINE), DEV_RUN_IDLE);
        if (!job->finished || job->end_ns <= job->start_ns ||
            (job->outcome != DEV_DONE && !strstr(setting, "budget")))
            fail_msg("%s: %s", setting, job->message);
        rig_close(chip);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builtins_have_the_published_shape),
        cmocka_unit_test(version_1_still_loads),
        cmocka_unit_test(a_printed_profile_reads_back),
        cmocka_unit_test(files_read_as_people_save_them),
        cmocka_unit_test(mistakes_name_their_place_and_cause),
        cmocka_unit_test(every_key_works_at_both_ends_of_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
