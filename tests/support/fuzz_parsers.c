// One entry to every parser that we wrote, for libFuzzer and for the seeded test. It aborts if a
// parser breaks a promise; the sanitizers catch the rest.
#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "cache/store.h"
#include "compdb/clang.h"
#include "config/rules.h"
#include "cxx/isolation.h"
#include "cxx/key_input.h"
#include "cxx/positions.h"
#include "history/history.h"
#include "nvcc/call.h"
#include "nvcc/cubin.h"
#include "nvcc/tool_call.h"
#include "remote/order.h"
#include "remote/parcel.h"
#include "report/analysis.h"
#include "report/kernels.h"

#include <glob.h>
#include <stdlib.h>

static void parse_arguments(const char *text) {
    Words words = words_split_quoted(text), kept = WORDS("tool");
    // An options file could be any file at all, so only its contents are played here.
    for (size_t i = 0; i < words.count; i++)
        if (!text_starts(words.items[i], "-optf") && !text_starts(words.items[i], "--options-file"))
            words_add(&kept, words.items[i]);
    NvccOptions options = {};
    nvcc_parse(&options, kept.items, FROM_COMMAND, nullptr);
    clang_lists(&options);
    if (!text_equal(words_quote(nvcc_call_write(&options, nullptr)), words_quote(kept)))
        abort();
    for (StageKind kind = STAGE_CICC; kind <= STAGE_HOST; kind++) {
        ToolCall call = tool_call_parse(kind, kept);
        tool_call_moved(&call, "folder");
    }
}

static void replace_only_file(const char *pattern, Bytes contents) {
    glob_t found;
    if (glob(pattern, 0, nullptr, &found) != 0 || !file_write(found.gl_pathv[0], contents))
        abort();
    globfree(&found);
}

static void parse_stored_files(Bytes input) {
    const char *folder = folder_make_temporary();
    History history = {};
    Entry entry = {};
    HistoryKey key = {{folder, "project", nullptr}, "a", "b", "c"};
    Store store = store_at(folder, GIB);
    history_save(key, &history);
    store_put(store, (Hash){}, &entry);
    replace_only_file(path_join(folder, "history/*"), input);
    replace_only_file(path_join(store.folder, "?\?/*"), input);
    history_load(key, &history);
    if (store_get(store, (Hash){}, &entry))
        abort();
    Project project = {.build_dir = folder};
    file_write(project_file(&project, "timeline.jsonl"), input);
    Timeline timeline = timeline_last_build(&project);
    analyse(&timeline, NAMES_BALANCED);
    timeline_close(&timeline);
    folder_remove(folder);
}

static void parse_as_code(Bytes input) {
    Difference difference;
    Bytes program;
    positions_in_files(input, WORDS("a.h"), "");
    if (!difference_find(outline_of(bytes_view("int a;"), false), outline_of(input, false), input,
                         &difference))
        return;
    const Version *version = &difference.versions[1];
    isolation_program(version, &difference.shared_names, &program);
    outline_text_up_to(&version->outline, version->opening);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena_adopt_json();
    ArenaMark mark = arena_mark();
    Bytes input = {text_copy((const char *)data, size), size, 0};
    uint64_t bytes, again;
    if (parse_size(input.data, &bytes) &&
        (!parse_size(format_size_exact(bytes), &again) || again != bytes))
        abort();
    if (*input.data && !pattern_fault(input.data) && !pattern_matches(input.data, input.data))
        abort();
    parse_arguments(input.data);
    parse_stored_files(input);
    parse_as_code(input);
    listener_take(&(Listener){}, input);
    parcel_take_words(&(Bytes){input.data, input.size, 0});
    pad_to_stable_lines(input, nullptr);
    Unnumbered unnumbered = unnumber_lines(input, nullptr);
    renumber_stub(&unnumbered, &(Bytes){input.data, input.size, 0});
    kernels_largest(bytes_text(kernels_in_cubin(input)));
    kernel_name_in_style(input.data, NAMES_SHORT);
    kernel_name_in_style(input.data, NAMES_BALANCED);
    arena_release(mark);
    return 0;
}
