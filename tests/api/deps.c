// The analyses through the library: queries, the ViewID state's two forms, chains, and wave sensitivity by id.
#include <hone.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

typedef struct Fixture {
    hone_context *context;
    char bytes[1 << 16];
    size_t size;
} Fixture;

static Fixture *load(void **state, const char *name) {
    Fixture *fixture = *state;
    char path[1024];
    (void)snprintf(path, sizeof(path), "%s/%s", HONE_TEST_DATA, name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fixture->size = fread(fixture->bytes, 1, sizeof(fixture->bytes), file);
    (void)fclose(file);
    return fixture;
}

static const hone_deps *compute(const Fixture *fixture, int explain) {
    const hone_deps *deps = NULL;
    assert_int_equal(
        hone_deps_compute(fixture->context, fixture->bytes, fixture->size, HONE_POLICY_SOUND, explain, &deps), HONE_OK);
    return deps;
}

static void a_state_survives_serialising_and_no_other_length_is_taken(void **state) {
    static const char *const names[] = {"viewid/gs-four-streams.dxil", "viewid/ds-triangle.dxil",
                                        "viewid/hs-both-phases.spv", "viewid/ms-vertex-primitive.dxil",
                                        "viewid/vs-full-rows.dxil"};
    static hone_view_state computed, read;
    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
        assert_int_equal(hone_view_state_of(compute(load(state, names[i]), 0)->entry_points, &computed), HONE_OK);
        uint32_t words[HONE_VIEW_STATE_WORDS + 1] = {0};
        const size_t count = hone_view_state_serialize(&computed, words);
        assert_true(count > 2);
        for (size_t length = 1; length <= count + 1; length++) {
            const hone_status status =
                hone_view_state_deserialize(words, length, computed.stage, computed.uses_view, &read);
            assert_int_equal(status, length == count ? HONE_OK : HONE_ERROR_INVALID);
            if (length == count) assert_memory_equal(&read, &computed, sizeof(read));
        }
    }
    const uint32_t huge[] = {UINT32_MAX, 1, 0};
    assert_int_equal(hone_view_state_deserialize(huge, 3, HONE_STAGE_VERTEX, 1, &read), HONE_ERROR_INVALID);
}

static void chains_leave_the_result_valid(void **state) {
    const Fixture *fixture = load(state, "viewid/missed-discard.dxil");
    hone_chain first, second;
    assert_int_equal(hone_deps_why(fixture->context, compute(fixture, 0), 0, 0, 0, &first), HONE_ERROR_ARGUMENT);
    const hone_deps *deps = compute(fixture, 1);
    assert_int_equal(hone_deps_why(fixture->context, deps, 0, 0, HONE_VIEW_INDEX, &first), HONE_OK);
    assert_int_equal(hone_deps_why(fixture->context, deps, 0, 0, 1, &second), HONE_ERROR_ARGUMENT);
    assert_int_equal(hone_deps_why(fixture->context, deps, 1, 0, 0, &second), HONE_ERROR_ARGUMENT);
    assert_int_equal(hone_deps_why(fixture->context, deps, 0, 1, 1, &second), HONE_OK);
    assert_string_equal(first.steps[0].place.operation, "ViewID");
    assert_int_equal(first.steps[first.step_count - 1].kind, HONE_STEP_DISCARD);
    assert_int_equal(second.steps[second.step_count - 1].kind, HONE_STEP_WRITE);
    assert_string_equal(deps->entry_points->outputs[1].name, "SV_Target0.y");
    assert_true(hone_depends(deps->entry_points, HONE_SIDE_EFFECTS, HONE_VIEW_INDEX));
    assert_false(hone_depends(deps->entry_points, 2, HONE_VIEW_INDEX));
}

static void any_instruction_can_be_asked_about(void **state) {
    const Fixture *fixture = load(state, "wave/miss-operand-before-branch.spv");
    hone_findings findings;
    assert_int_equal(hone_lint(fixture->context, fixture->bytes, fixture->size, HONE_CHECK_WAVE_GRADIENT, &findings),
                     HONE_OK);
    assert_int_equal(findings.count, 1);
    const hone_place gradient = findings.items[0].gradient, wave = findings.items[0].chain.steps[0].place;
    hone_wave_map map;
    assert_int_equal(hone_wave_sensitivity(fixture->context, fixture->bytes, fixture->size, &map), HONE_OK);
    assert_int_equal(map.flags[wave.id], HONE_WAVE_VALUE);
    assert_int_equal(map.flags[wave.block], 0);
    assert_int_equal(map.flags[gradient.id], HONE_WAVE_CONTROL);
    assert_int_equal(map.flags[gradient.block], HONE_WAVE_CONTROL);
    assert_int_equal(hone_lint(fixture->context, fixture->bytes, fixture->size, 4, &findings), HONE_ERROR_ARGUMENT);
}

int main(void) {
    static Fixture fixture;
    fixture.context = hone_context_create(NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_state_survives_serialising_and_no_other_length_is_taken, &fixture),
        cmocka_unit_test_prestate(chains_leave_the_result_valid, &fixture),
        cmocka_unit_test_prestate(any_instruction_can_be_asked_about, &fixture),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    hone_context_destroy(fixture.context);
    return failures;
}
