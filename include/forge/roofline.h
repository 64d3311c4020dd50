/* The least time that a piece of work can take on a device. For C, C++ and CUDA. */
#ifndef FORGE_ROOFLINE_H
#define FORGE_ROOFLINE_H

#ifdef __CUDACC__
#define FORGE_ROOFLINE_FUNCTION static inline __host__ __device__
#else
#define FORGE_ROOFLINE_FUNCTION static inline
#endif

typedef struct {
    double peak;            /* operations a second; 0 if not measured */
    double bandwidth;       /* bytes a second; 0 if not measured */
    double launch_overhead; /* seconds */
    /* The shares of the two peaks that count as reachable. 0 means 1. */
    double compute_threshold, memory_threshold;
} ForgeRoofline;

FORGE_ROOFLINE_FUNCTION double forge_roofline_term(double amount, double rate, double threshold) {
    return rate > 0 ? amount / (rate * (threshold > 0 ? threshold : 1)) : 0;
}

/* -1 if the work needs a peak or a bandwidth that was not measured. */
FORGE_ROOFLINE_FUNCTION double forge_roofline_seconds(ForgeRoofline roof, double operations,
                                                      double bytes) {
    if ((operations > 0 && !(roof.peak > 0)) || (bytes > 0 && !(roof.bandwidth > 0)))
        return -1;
    double compute = forge_roofline_term(operations, roof.peak, roof.compute_threshold);
    double memory = forge_roofline_term(bytes, roof.bandwidth, roof.memory_threshold);
    return (compute > memory ? compute : memory) + roof.launch_overhead;
}

#endif
