#include "report/sums.h"

#include "base/units.h"

void sums_add(Sums *sums, const char *name, double seconds, double peak) {
    size_t index = 0;
    while (index < MIN(sums->count, MOST_SUMS - 1) &&
           strncmp(sums->rows[index].name, name, sizeof sums->rows->name - 1) != 0)
        index++;
    Sum *sum = &sums->rows[index];
    if (index == sums->count)
        TEXT_STORE(sum->name, ++sums->count == MOST_SUMS ? "other" : name);
    sum->count++;
    sum->seconds += seconds;
    sum->peak = MAX(sum->peak, peak);
}

static void set_row(json_t *object, const Sum *sum, json_t *value) {
    json_object_set_new(object, json_string_value(json_text(sum->name)), value);
}

json_t *sums_as_costs(const Sums *sums) {
    json_t *costs = json_object();
    for (const Sum *sum = sums->rows; sum < sums->rows + sums->count; sum++)
        set_row(costs, sum,
                json_pack("{sf sI}", "seconds", round_to_milliseconds(sum->seconds), "peak",
                          (json_int_t)sum->peak));
    return costs;
}

json_t *sums_as_counts(const Sums *sums) {
    json_t *counts = json_object();
    for (const Sum *sum = sums->rows; sum < sums->rows + sums->count; sum++)
        set_row(counts, sum, json_integer((json_int_t)sum->count));
    return counts;
}
