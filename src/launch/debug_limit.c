#include "launch/debug_limit.h"

#include "base/units.h"
#include "config/bare_project.h"
#include "config/value.h"
#include "nvcc/call.h"
#include "policy/debug_info.h"

static DebugInfo level_of(const NvccOption *option) {
    return option_has_role(option, FLAG_DEVICE_DEBUG) ? DEBUG_FULL
           : option_has_role(option, FLAG_LINE_INFO)  ? DEBUG_LINE_TABLES
                                                      : DEBUG_NONE;
}

Words settle_debug_info(Words original, long request, long limit) {
    NvccOptions options = nvcc_call_options(original.items, nullptr);
    long asked = request;
    for (size_t i = 0; i < options.count; i++)
        asked = MAX(asked, (long)level_of(&options.items[i]));
    DebugInfo level = debug_info_level(DEBUG_NONE, asked, limit);
    bool has_flag = !level;
    for (NvccOption *option = options.items; option < options.items + options.count; option++) {
        has_flag |= level_of(option) == level;
        option->is_removed = (level_of(option) && level_of(option) != level) ||
                             text_starts(option->word, DEBUG_LIMIT_MARK);
    }
    Words command = nvcc_call_write(&options, folder_beside_build());
    if (!has_flag)
        words_add(&command, debug_info_flag(level));
    return command;
}

Words limit_debug_info(char **arguments) {
    Settings settings = {};
    const Setting *row = setting_find(SETTING_TABLE, "compilation.debug_info");
    if (!arguments[0] || !arguments[1] || !value_from_text(row, &settings, arguments[0], nullptr))
        fail(EXIT_USAGE, "usage: limit-debug LEVEL COMMAND...");
    return settle_debug_info(words_from(arguments + 1), UNSET, settings.debug_info);
}
