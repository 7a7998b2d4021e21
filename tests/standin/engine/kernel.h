/* Between the engine and a kernel that has been compiled for the host. This text is also the start
 * of each kernel's source, so it includes nothing. */
#ifndef GPUMAT_STANDIN_KERNEL_H
#define GPUMAT_STANDIN_KERNEL_H

typedef struct standin_point {
    unsigned x, y, z;
} standin_point;

/* A module's view of the lane that is running. The engine keeps it up to date. */
typedef struct standin_lane {
    standin_point lane, lane_count, group, group_count;
    int warp_lanes;
    int place_in_warp;
    unsigned long long group_serial; /* differs for every group of every launch */
    void (*barrier)(void);
    /* Waits for the rest of the warp. Gives each one's value by its place, and who took part. */
    const unsigned long long *(*exchange)(unsigned long long value,
                                          unsigned long long *out_present);
} standin_lane;

typedef struct standin_parameter {
    unsigned bytes; /* 0 after the last */
    int is_pointer;
} standin_parameter;

/* Exported as standin_kernel_NAME. */
typedef struct standin_kernel {
    void (*run_lane)(void *const *arguments);
    const standin_parameter *parameters;
    standin_lane *current;
} standin_kernel;

#endif
