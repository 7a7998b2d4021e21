/* What the built-in operations ask of the driver and the compiler. */
#include "gpu/support/driver.h"

#include <stdlib.h>
#include <string.h>

static int64_t launch_count(void)
{
    return standin()->call_count(either("cuLaunchKernel", "hipModuleLaunchKernel"));
}

static int64_t wait_count(void)
{
    return standin()->call_count(either("cuStreamSynchronize", "hipStreamSynchronize")) +
           standin()->call_count(either("cuEventSynchronize", "hipEventSynchronize"));
}

TEST(a_download_waits_once)
{
    float values[100];
    gpumat_array *array = counting_array(test_stream(), LENGTH(values));
    standin()->forget_calls();
    OK(gpumat_array_to_host(test_stream(), array, values, sizeof values));
    ck_assert_int_eq(wait_count(), 1);
    ck_assert_float_eq(values[99], 99);
    gpumat_array_destroy(array);
}

TEST(a_sum_and_a_scan_record_no_event)
{
    gpumat_array *array = counting_array(test_stream(), 100), *sum;
    OK(gpumat_array_create(test_stream(), GPUMAT_F32, GPUMAT_SCALAR_SHAPE, &sum));
    standin()->forget_calls();
    OK(gpumat_reduce(test_stream(), GPUMAT_SUM, array, GPUMAT_OVER_ALL, sum));
    OK(gpumat_scan(test_stream(), GPUMAT_SUM, array, 0, array));
    ck_assert_int_eq(launch_count(), 2);
    ck_assert_int_eq(standin()->call_count(either("cuEventRecord", "hipEventRecord")), 0);
    gpumat_array_destroy(array), gpumat_array_destroy(sum);
}

static void note_tailoring(void *is_tailored, gpumat_log_level level, const char *category,
                           const char *message)
{
    (void)level;
    if (strcmp(category, "kernel") == 0 && strstr(message, "STORED=")) *(bool *)is_tailored = true;
}

static bool tailors_a_maximum(gpumat_switch tailor, int64_t count)
{
    bool is_tailored = false;
    const gpumat_runtime_options options = {sizeof options, .log_handler = note_tailoring,
                                            .log_user = &is_tailored, .tailor = tailor};
    gpumat_runtime *runtime;
    OK(gpumat_runtime_create(&options, &runtime));
    gpumat_stream *stream = gpumat_default_stream(runtime);
    gpumat_array *array = counting_array(stream, count), *largest;
    double value;
    OK(gpumat_array_create(stream, GPUMAT_F32, GPUMAT_SCALAR_SHAPE, &largest));
    OK(gpumat_reduce(stream, GPUMAT_MAX, array, GPUMAT_OVER_ALL, largest));
    OK(gpumat_array_to_double(stream, largest, &value));
    ck_assert_double_eq(value, (double)(count - 1));
    gpumat_array_destroy(array), gpumat_array_destroy(largest);
    gpumat_runtime_destroy(runtime);
    return is_tailored;
}

TEST(large_work_is_tailored_unless_the_setting_says_otherwise)
{
    enum { LARGE = 1 << 18 };
    ck_assert(tailors_a_maximum(GPUMAT_UNSET, LARGE));
    ck_assert(!tailors_a_maximum(GPUMAT_UNSET, LARGE - 1));
    setenv("GPUMAT_TAILOR", "0", 1);
    ck_assert(!tailors_a_maximum(GPUMAT_UNSET, LARGE));
    ck_assert(tailors_a_maximum(GPUMAT_ON, LARGE - 1));
}
