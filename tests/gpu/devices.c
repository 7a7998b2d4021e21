/* Choosing among GPUs, and using several. */
#include "gpu/support/driver.h"

#include <string.h>

TEST(the_device_says_that_it_is_a_stand_in)
{
    const gpumat_device_info *info = gpumat_runtime_device(test_runtime());
    EXPECT(strstr(info->name, "stand-in"), "the name is %s", info->name);
    ck_assert_str_eq(info->architecture, either("sm_90", "gfx90a"));
    ck_assert_int_eq(info->kind, GPUMAT_DEVICE_DISCRETE_GPU);
    ck_assert_uint_eq(info->max_shared_bytes, is_cuda() ? 227 << 10 : 64 << 10);
    ck_assert(info->has_f64 && info->has_compiler && !info->is_host_memory);
}

TEST(the_largest_of_three_is_chosen)
{
    standin_set("DEVICES", "2048,16384,8192");
    const gpumat_device_info *info = gpumat_runtime_device(test_runtime());
    ck_assert_int_eq(info->index, 1);
    ck_assert_uint_eq(info->memory_bytes, 16ULL << 30);
    expect_working(test_runtime());
}

TEST(listing_devices_makes_no_context)
{
    gpumat_device_list *list;
    OK(gpumat_device_list_create(NULL, &list));
    gpumat_device_list_destroy(list);
    ck_assert_int_eq(standin()->call_count(either("cuInit", "hipInit")), 1);
    ck_assert_int_eq(standin()->call_count(either("cuDevicePrimaryCtxRetain", "hipSetDevice")), 0);
}

TEST(twenty_lives_leave_nothing_behind)
{
    for (int life = 0; life < 20; life++) {
        gpumat_runtime *runtime = open_device(life % 2);
        expect_working(runtime);
        gpumat_runtime_destroy(runtime);
        expect_nothing_live();
    }
}

/* Between two devices that can reach each other, two that cannot, and two runtimes of one. */
TEST_EACH(a_copy_goes_peer_to_peer_where_it_can, 3)
{
    const bool is_direct = _i != 1;
    standin_set("PEERS", _i == 0 ? "1" : "0");
    gpumat_runtime *first = open_device(0), *second = open_device(_i == 2 ? 0 : 1);
    gpumat_stream *from = gpumat_default_stream(first), *to = gpumat_default_stream(second);
    gpumat_array *source = counting_array(from, 5000), *target;
    OK(gpumat_array_create(to, GPUMAT_F32, GPUMAT_SHAPE(5000), &target));

    for (int doublings = 1; doublings <= 2; doublings++) {
        OK(gpumat_add(from, source, source, source));
        OK(gpumat_copy_between(from, source, to, target));
        expect_multiples(to, target, (float)(1 << doublings));
    }
    ck_assert_int_eq(standin()->call_count(either("cuMemcpyPeerAsync", "hipMemcpyPeerAsync")),
                     is_direct ? 2 : 0);
    gpumat_array_destroy(source), gpumat_array_destroy(target);
    gpumat_runtime_destroy(first), gpumat_runtime_destroy(second);
    expect_nothing_live();
}

static gpumat_status work_on_member(void *user, size_t member, gpumat_stream *stream)
{
    gpumat_runtime *runtime = gpumat_stream_runtime(stream);
    expect_working(runtime);
    ((int32_t *)user)[member] = gpumat_runtime_device(runtime)->index;
    return GPUMAT_OK;
}

TEST(a_group_works_on_both_devices)
{
    gpumat_device_group *group;
    OK(gpumat_device_group_create(either("cuda", "hip"), NULL, &group));
    ck_assert_uint_eq(gpumat_device_group_count(group), 2);
    int32_t indices[2] = {-1, -1};
    OK(gpumat_device_group_run(group, work_on_member, indices));
    ck_assert(indices[0] == 0 && indices[1] == 1);
    gpumat_device_group_destroy(group);
    expect_nothing_live();
}

TEST(a_function_with_a_low_lane_limit_still_runs)
{
    standin_set("LANES", "64");
    expect_working(test_runtime());
}
