/* The harness of a tuning source, in C, C++ or CUDA. It supplies main(); you supply:
 *
 *   void forge_tune(size_t size) {
 *       ...set up...
 *       while (forge_tune_again())
 *           ...run the kernel once...
 *       forge_tune_check(...the result is right...);
 *   }
 *
 * Each parameter is a macro. In CUDA, the default stream is timed by the device's clock. */
#ifndef FORGE_TUNE_H
#define FORGE_TUNE_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void forge_tune(size_t size);

static struct {
    double rival;               /* the best time of any candidate so far, or 0 */
    double best, total;         /* seconds */
    double waited, best_waited; /* for a CPU, in the last run and in the best */
    int runs, last_gain;        /* runs started, and the one that last improved `best` */
} forge_tune_state;

static inline void forge_tune_fail(const char *reason) {
    printf("\nforge-tune failed %s\n", reason);
    exit(EXIT_FAILURE);
}

static inline void forge_tune_check(int is_right) {
    if (!is_right)
        forge_tune_fail("its result is wrong");
}

#if defined(__CUDACC__)
static inline void forge_tune_cuda(cudaError_t status) {
    if (status != cudaSuccess)
        forge_tune_fail(cudaGetErrorString(status));
}

/* Seconds since the last call. */
static inline double forge_tune_lap(void) {
    static cudaEvent_t start, end;
    float milliseconds = 0;
    forge_tune_cuda(cudaGetLastError());
    if (!start) {
        forge_tune_cuda(cudaEventCreate(&start));
        forge_tune_cuda(cudaEventCreate(&end));
    } else {
        forge_tune_cuda(cudaEventRecord(end));
        forge_tune_cuda(cudaEventSynchronize(end));
        forge_tune_cuda(cudaEventElapsedTime(&milliseconds, start, end));
    }
    forge_tune_cuda(cudaEventRecord(start));
    return milliseconds * 1e-3;
}
#else
/* Seconds that this thread has waited for a CPU since the last call. */
static inline double forge_tune_waited(void) {
    static double before;
    char line[96] = "", *second = line;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (file && fgets(line, sizeof line, file))
        (void)strtoull(line, &second, 10);
    if (file)
        fclose(file);
    double waited = (double)strtoull(second, NULL, 10) * 1e-9 - before;
    before += waited;
    return waited;
}

static inline double forge_tune_lap(void) {
    static struct timespec start;
    struct timespec end;
    __asm__ volatile("" ::: "memory"); /* the kernel's work stays on its side of the clock */
    timespec_get(&end, TIME_UTC);
    double seconds =
        (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
    start = end;
    forge_tune_state.waited = 0;
    if (seconds > 1e-3) { /* a shorter run fits between other programs' turns */
        forge_tune_state.waited = forge_tune_waited();
        timespec_get(&start, TIME_UTC);
    }
    return seconds;
}
#endif

/* The first run warms up. Sampling ends when this candidate has clearly lost, when its time has
 * stopped improving, or when a slow kernel has had enough. */
static inline int forge_tune_again(void) {
    double seconds = forge_tune_lap();
    int samples = forge_tune_state.runs++ - 1;
    if (samples < 1)
        return 1;
    if (samples == 1 || seconds < 0.997 * forge_tune_state.best)
        forge_tune_state.last_gain = samples;
    if (samples == 1 || seconds < forge_tune_state.best) {
        forge_tune_state.best = seconds;
        forge_tune_state.best_waited = forge_tune_state.waited;
    }
    forge_tune_state.total += seconds;
    int has_lost =
        forge_tune_state.rival > 0 && forge_tune_state.best > 1.15 * forge_tune_state.rival;
    int has_settled = samples >= forge_tune_state.last_gain + 20;
    return samples < 3 || !(has_lost || has_settled || forge_tune_state.total > 0.5);
}

/* The arguments are pairs of a size and the rival's time. */
int main(int count, char **arguments) {
    for (int i = 1; i + 1 < count; i += 2) {
        forge_tune_state.rival = strtod(arguments[i + 1], NULL);
        forge_tune_state.total = 0;
        forge_tune_state.runs = 0;
        forge_tune((size_t)strtoull(arguments[i], NULL, 10));
        if (forge_tune_state.runs < 3)
            forge_tune_fail("forge_tune() has no loop over forge_tune_again()");
        printf("\nforge-tune timed %s %.9g\n", arguments[i], forge_tune_state.best);
        if (forge_tune_state.best_waited > 0.2 * forge_tune_state.best)
            printf("forge-tune waited for a CPU\n");
    }
    return EXIT_SUCCESS;
}

#endif
