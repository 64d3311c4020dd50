#include "prefix/shader.h"

#include "base/path.h"
#include "base/units.h"
#include "host/child.h"
#include "policy/debug_info.h"

bool shader_read(Words command, LaunchRequest *request) {
    const char *output = words_value(command, "-o");
    request->reads_input = words_have(command, "--stdin");
    request->source = request->reads_input ? "-" : nullptr;
    for (size_t i = 1; i < command.count && !request->source; i++)
        if (*command.items[i] != '-' && strchr(path_name(command.items[i]), '.') &&
            !TEXT_IS_ANY(command.items[i - 1], "-o", "--depfile") && path_exists(command.items[i]))
            request->source = command.items[i];
    request->object = output && !text_starts(output, "/dev/") ? output : "";
    request->obstacle = "shaders are not cached";
    return request->source != nullptr;
}

static DebugInfo level_of(const char *flag) {
    return TEXT_IS_ANY(flag, "-g", "-gVS") ? DEBUG_FULL
           : text_equal(flag, "-gV")       ? DEBUG_LINE_TABLES
                                           : DEBUG_NONE;
}

static bool has_non_semantic(const char *compiler) {
    Outcome help =
        child_run((Command){.words = WORDS((char *)compiler, "--help"), .output = OUTPUT_MERGED});
    return bytes_contain(help.err, "-gVS");
}

static const char *flag_for(DebugInfo level, long format, const char *compiler) {
    bool is_non_semantic = format != SPIRV_OP_LINE && has_non_semantic(compiler);
    if (format == SPIRV_NON_SEMANTIC && !is_non_semantic)
        fail(EXIT_USAGE,
             "compilation.spirv_debug_format is non-semantic, but %s has no such debug info (-gV)",
             compiler);
    return !is_non_semantic ? "-g" : level == DEBUG_FULL ? "-gVS" : "-gV";
}

Words shader_with_debug_info(Words command, const Settings *settings, long request) {
    long limit = settings->debug_info, format = settings->spirv_debug_format;
    if (limit == UNSET && request == UNSET && format == SPIRV_AUTO)
        return command;
    // There is no build type to ask for debug info, so the limit does, unless a rule or -g0 says
    // less.
    if (request == UNSET && !words_have(command, "-g0"))
        request = limit;
    Words rest = {};
    for (size_t i = 0; i < command.count; i++) {
        request = MAX(request, (long)level_of(command.items[i]));
        if (!level_of(command.items[i]))
            words_add(&rest, command.items[i]);
    }
    DebugInfo level = debug_info_level(DEBUG_NONE, request, limit);
    if (level)
        words_add(&rest, flag_for(level, format, command.items[0]));
    return rest;
}
