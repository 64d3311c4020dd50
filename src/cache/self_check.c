#include "cache/self_check.h"

#include "cache/ir_key.h"
#include "cxx/outline.h"

// Already preprocessed, and free of headers, so that each pass takes milliseconds.
static const char SAMPLE[] =
    "# 1 \"check.cu\"\n"
    "# 1 \"check.h\" 1\n"
    "void first(int);\n"
    "# 2 \"check.cu\" 2\n"
    "struct Pair { char tag; float value; };\n"
    "__attribute__((global)) __attribute__((launch_bounds(128)))\n"
    "void kernel(float *out, const Pair *in, int count) {\n"
    "#pragma unroll 2\n"
    "  for (int i = 0; i < count; i++) out[i] = in[i].value * 3.0f + 0.0f;\n"
    "  asm volatile(\"membar.gl;\");\n"
    "}\n";

static const char *const EDITS_THAT_MATTER[][2] = {
    {"3.0f", "3.0000002f"},        {"+ 0.0f", "+ -0.0f"},          {"unroll 2", "unroll 4"},
    {"membar.gl", "membar.cta"},   {"bounds(128)", "bounds(256)"}, {"char tag", "long tag"},
    {"*out", "*__restrict__ out"},
};

typedef enum { CHECK_NOT_RUN, CHECK_FAILED, CHECK_PASSED } Verdict;

static DeviceOutput run_edited(const Lookup *lookup, const char *from, const char *to,
                               DevicePass pass) {
    DeviceInput input = {bytes_replace(bytes_view(SAMPLE), from, to), bytes_view("_check_cu")};
    return device_pass_run(lookup, input, pass);
}

// A line can be reached by a marker or by blank lines.
static bool same_stub(Bytes left, Bytes right) {
    return hash_equal(outline_of(left, true).key, outline_of(right, true).key);
}

static Verdict check(const Lookup *lookup) {
    const char *inert[] = {"void first(int);\n", "void first(int);\n\n\nvoid second(long);\n"};
    DeviceOutput key = run_edited(lookup, "", "", PASS_KEY),
                 full = run_edited(lookup, "", "", PASS_FULL);
    DeviceOutput inert_key = run_edited(lookup, inert[0], inert[1], PASS_KEY);
    DeviceOutput inert_full = run_edited(lookup, inert[0], inert[1], PASS_FULL);
    // It may have been interrupted, so a pass that failed is not remembered against the toolkit.
    if (!key.succeeded || !full.succeeded || !inert_key.succeeded || !inert_full.succeeded)
        return CHECK_NOT_RUN;
    if (!bytes_equal(key.code, inert_key.code) || !bytes_equal(full.code, inert_full.code) ||
        !same_stub(key.stub, full.stub) || !bytes_equal(full.stub, inert_full.stub))
        return CHECK_FAILED;
    for (size_t i = 0; i < COUNT_OF(EDITS_THAT_MATTER); i++) {
        const char *const *edit = EDITS_THAT_MATTER[i];
        DeviceOutput edited = run_edited(lookup, edit[0], edit[1], PASS_KEY);
        if (edited.succeeded && !bytes_equal(edited.code, key.code))
            continue;
        // A flag can make an edit mean nothing, as -restrict does to __restrict__.
        if (!edited.succeeded ||
            !(edited = run_edited(lookup, edit[0], edit[1], PASS_FULL)).succeeded)
            return CHECK_NOT_RUN;
        if (!bytes_equal(edited.code, full.code))
            return CHECK_FAILED;
    }
    return CHECK_PASSED;
}

bool self_check_passes(const Lookup *lookup) {
    Hash key = lookup->tool;
    hash_nest(&key, "flags", lookup->call.flags);
    hash_text(&key, "self-check", SAMPLE);
    Entry entry;
    if (store_get(lookup->store, key, &entry))
        return entry.parts[0].size > 0;
    Lookup checking = *lookup;
    checking.work.arch = "check";
    Verdict verdict = check(&checking);
    entry = (Entry){.parts[0] = bytes_view(verdict == CHECK_PASSED ? "passed" : "")};
    if (verdict != CHECK_NOT_RUN)
        store_put(lookup->store, key, &entry);
    return entry.parts[0].size > 0;
}
