#include "report/wording.h"

#include "base/units.h"
#include "sched/stage.h"

const char *stage_purpose(const char *stage) {
    static const char *const PURPOSES[STAGE_KINDS + 1] = {[STAGE_PREPROCESS] = "preprocessing",
                                                          [STAGE_CUDAFE] = "extracting host code",
                                                          [STAGE_KEY] = "comparing GPU code",
                                                          [STAGE_CICC] = "GPU code to PTX",
                                                          [STAGE_PTXAS] = "PTX to machine code",
                                                          [STAGE_FATBINARY] = "bundling GPU code",
                                                          [STAGE_HOST] = "compiling host code",
                                                          [STAGE_COMPILE] = "a whole compile",
                                                          [STAGE_LINK] = "linking",
                                                          [STAGE_KINDS] = "other work"};
    return PURPOSES[stage_named(stage)];
}

const char *reason_in_words(const char *reason) {
    static const char *const WORDING[][2] = {
        {"new source or flags", "new source text, path or flags"},
        {"new input or flags", "new input, path or flags"},
        {"same tokens", "only spacing or comments changed"},
        {"proved unaffected", "the edit does not affect it"},
        {"the key pass failed", "the GPU code could not be compared"},
        {"module id changed", "the name that nvcc gives the file changed"},
        {"toolkit failed the self-check", "this nvcc's GPU code cannot be compared"},
        {"entry removed or unusable", "the result is no longer in the cache"},
        {"entry removed or damaged", "the result is no longer in the cache"}};
    for (size_t i = 0; i < COUNT_OF(WORDING); i++)
        if (text_equal(reason, WORDING[i][0]))
            return WORDING[i][1];
    return reason;
}

char *counted(double count, const char *noun) {
    return text_format("%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

char *duration_at(const json_t *object, const char *key) {
    return format_duration(json_number_at(object, key));
}

char *size_at(const json_t *object, const char *key) {
    return format_size((uint64_t)json_number_at(object, key));
}
