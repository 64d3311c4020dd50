#include "launch/debug_limit.h"

#include "base/units.h"
#include "config/value.h"
#include "nvcc/flags.h"
#include "policy/debug_info.h"

static DebugInfo level_of(const NvccOption *option) {
    return option_has_role(option, FLAG_DEVICE_DEBUG) ? DEBUG_FULL
           : option_has_role(option, FLAG_LINE_INFO)  ? DEBUG_LINE_TABLES
                                                      : DEBUG_NONE;
}

Words limit_debug_info(char **arguments) {
    Settings settings = {0};
    const Setting *row = setting_find(SETTING_TABLE, "compilation.debug_info");
    if (!arguments[0] || !arguments[1] || !value_from_text(row, &settings, arguments[0], NULL))
        fail(EXIT_USAGE, "usage: limit-debug LEVEL COMMAND...");
    NvccOptions options = {0};
    nvcc_parse(&options, arguments + 1, FROM_COMMAND, NULL);
    DebugInfo asked = DEBUG_NONE;
    bool expands_files = false; // an options file cannot be edited, but it can be written out
    for (const NvccOption *option = options.items; option < options.items + options.count;
         option++) {
        asked = MAX(asked, level_of(option));
        expands_files |=
            level_of(option) && option->source == FROM_FILE && !options.unreadable_file;
    }
    Words command = {0};
    for (const NvccOption *option = options.items; option < options.items + options.count;
         option++) {
        bool is_replaced = expands_files ? option_has_role(option, FLAG_OPTIONS_FILE)
                                         : option->source == FROM_FILE;
        if (!is_replaced && !level_of(option))
            option_add_to(&command, option);
    }
    DebugInfo level = debug_info_level(DEBUG_NONE, asked, settings.debug_info);
    if (level)
        words_add(&command, debug_info_flag(level));
    return command;
}
