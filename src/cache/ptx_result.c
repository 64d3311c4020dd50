#include "cache/ptx_result.h"

#include "base/file.h"
#include "cxx/positions.h"
#include "nvcc/line_tables.h"

#include <stdlib.h>
#include <unistd.h>

static Hash key_with_positions(Hash text_key, Bytes text, Words sources) {
    ArenaMark mark = arena_mark();
    char *folder = get_current_dir_name(); // which honours $PWD, as cicc does
    hash_nest(&text_key, "positions", positions_in_files(text, sources, folder ? folder : ""));
    free(folder);
    arena_release(mark);
    return text_key;
}

bool ptx_result_find(const Lookup *lookup, Hash text_key, Bytes text, Hash *key, Entry *result) {
    if (!store_get(lookup->store, *key = text_key, result))
        return false;
    if (!lookup->call.has_line_info)
        return true;
    *key = key_with_positions(text_key, text, words_split(bytes_text(result->parts[0]), "\n"));
    return store_get(lookup->store, *key, result);
}

bool ptx_result_put(const Lookup *lookup, Hash text_key, Bytes text, Hash *key,
                    const Entry *result) {
    *key = text_key;
    if (lookup->call.has_line_info) {
        Words sources = {};
        if (!line_table_sources(result->parts[RESULT_PTX], &sources))
            sources = marked_files(text, true);
        store_put(lookup->store, text_key,
                  &(Entry){.parts[0] = bytes_view(words_join(sources, "\n"))});
        *key = key_with_positions(text_key, text, sources);
    }
    return store_put(lookup->store, *key, result);
}

bool ptx_result_collect(const Lookup *lookup, const Finished *finished, Entry *result) {
    const ToolCall *call = &lookup->call;
    *result =
        (Entry){.parts[RESULT_MESSAGES] = finished->outcome.err, .seconds = finished->seconds};
    file_read(tool_call_path(call, FILE_MODULE_ID),
              &result->parts[RESULT_MODULE_ID]); // a PTX target has none
    return !finished->outcome.status && !finished->outcome.out.size &&
           file_read(tool_call_path(call, FILE_OUTPUT), &result->parts[RESULT_PTX]) &&
           tool_call_read_stub(call, &result->parts[RESULT_STUB]) &&
           !bytes_contain(result->parts[RESULT_STUB],
                          "tmpxft_"); // it would name a file of this run
}

bool ptx_result_deliver(const Lookup *lookup, const Entry *result) {
    const ToolCall *call = &lookup->call;
    const char *stub = tool_call_path(call, FILE_STUB);
    return file_write(tool_call_path(call, FILE_OUTPUT), result->parts[RESULT_PTX]) &&
           (!stub || file_write(stub, stub_with_names(call, result->parts[RESULT_STUB]))) &&
           (!call->writes_module_id ||
            file_write(tool_call_path(call, FILE_MODULE_ID), result->parts[RESULT_MODULE_ID]));
}
