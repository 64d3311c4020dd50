#include "commands/build_request.h"

#include "commands/preset.h"
#include "config/value.h"

#include <ctype.h>

static long parse_jobs(const char *text) {
    const Setting *row = setting_find(SETTING_TABLE, "parallel.threads");
    Settings given = {};
    if (*text && !value_from_text(row, &given, text, nullptr))
        fail(EXIT_USAGE, "-j must be %s, not \"%s\"", value_allowed(row), text);
    return given.threads;
}

// The build tool would obey a -j of its own over ours, and a bare one gives make no limit at all.
static void take_tool_options(BuildRequest *request, Words options) {
    request->tool_options = (Words){};
    for (size_t i = 0; i < options.count; i++) {
        const char *word = options.items[i], *next = options.items[i + 1];
        const char *joined = text_after(word, text_starts(word, "--") ? "--jobs=" : "-j");
        if (TEXT_IS_ANY(word, "-j", "--jobs"))
            request->jobs =
                parse_jobs(next && isdigit((unsigned char)*next) ? options.items[++i] : "");
        else if (joined)
            request->jobs = parse_jobs(joined);
        else
            words_add(&request->tool_options, word);
    }
}

static BuildRequest request_of(const json_t *preset) {
    const char *config = json_text_at(preset, "configuration");
    BuildRequest request = {.folder = json_text_at(preset, "binaryDir"),
                            .config = *config ? config : nullptr,
                            .targets = json_words(json_object_get(preset, "targets")),
                            .jobs = (long)json_number_at(preset, "jobs"),
                            .is_verbose = json_is_true(json_object_get(preset, "verbose")),
                            .cleans_first = json_is_true(json_object_get(preset, "cleanFirst"))};
    take_tool_options(&request, json_words(json_object_get(preset, "nativeToolOptions")));
    return request;
}

BuildRequest build_request_read(const Invocation *invocation) {
    const char *preset = invocation_option(invocation, "preset"),
               *config = invocation_option(invocation, "config"),
               *jobs = invocation_option(invocation, "parallel");
    BuildRequest request = preset ? request_of(preset_enter(preset)) : (BuildRequest){};
    Words targets = json_words(json_object_get(invocation->options, "target"));
    if (invocation_operand(invocation)) {
        request.folder = invocation_operand(invocation);
    } else if (!preset && targets.count > 1 && project_exists(targets.items[targets.count - 1])) {
        request.folder = targets.items[--targets.count]; // as in "--target NAME DIR"
        targets.items[targets.count] = nullptr;
    }
    request.targets = targets.count ? targets : request.targets;
    request.config = config ? config : request.config;
    request.jobs = jobs ? parse_jobs(jobs) : request.jobs;
    request.is_verbose |= invocation_option(invocation, "verbose") != nullptr;
    request.cleans_first |= invocation_option(invocation, "clean-first") != nullptr;
    if (invocation->passed_on.count)
        take_tool_options(&request, invocation->passed_on);
    return request;
}
