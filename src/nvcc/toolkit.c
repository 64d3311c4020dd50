#include "nvcc/toolkit.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "nvcc/dry_run.h"

#include <stdlib.h>
#include <sys/stat.h>

// The profile adds to these, or nvcc consults them, so each value has a description of its own.
static const char *const INHERITED[] = {
    "PATH",      "LD_LIBRARY_PATH", "INCLUDES",    "SYSTEM_INCLUDES",
    "LIBRARIES", "CUDAFE_FLAGS",    "PTXAS_FLAGS", "NVCC_CCBIN"};

// --keep gives the intermediate files the same names every time. A dry run writes none of them.
static const char *dry_run(Words prefix, Words flags) {
    words_add_all(&prefix, flags.items);
    Outcome outcome = dry_run_ask(prefix, WORDS("--keep", "-c", "probe.cu"), nullptr);
    return outcome.status == 0 ? bytes_text(outcome.err) : "";
}

// The plan, or "" if nvcc plans other commands once the profile is replaced by its variables.
static const char *ask_nvcc(const char *nvcc, Words flags) {
    const char *text = dry_run(WORDS((char *)nvcc), flags);
    DryRun plan = dry_run_read(text);
    Words prefix = words_from(plan.variables.items);
    words_add(&prefix, nvcc);
    words_add(&prefix, "-noprof");
    DryRun without_profile = dry_run_read(dry_run(prefix, flags));
    // Trailing blanks in a variable are lost on the way, and mean nothing.
    Words expected = words_split(words_join(plan.commands, "\n"), " ");
    Words actual = words_split(words_join(without_profile.commands, "\n"), " ");
    return text_equal(words_join(expected, " "), words_join(actual, " ")) ? text : "";
}

static long macro_number(const char *text, const char *macro) {
    const char *found = strstr(text, macro);
    return found ? strtol(found + strlen(macro), nullptr, 10) : 0;
}

static bool read_toolkit(const char *text, Toolkit *toolkit) {
    DryRun plan = dry_run_read(text);
    Words first = words_split_quoted(plan.commands.count ? plan.commands.items[0] : "");
    if (!first.count)
        return false;
    long version = 100 * macro_number(text, "__CUDACC_VER_MAJOR__=") +
                   macro_number(text, "__CUDACC_VER_MINOR__=");
    *toolkit = (Toolkit){plan.variables, first.items[0], version >= 1209, version >= 1209};
    return true;
}

// `nvcc` may be a script in front of the real one, so the description names what it came from.
static char *installation_line(const Toolkit *toolkit) {
    const char *here = toolkit_variable(toolkit, "_HERE_");
    Hash identity = {};
    hash_file_identity(&identity, "nvcc", path_join(here ? here : "", "nvcc"));
    hash_file_identity(&identity, "profile", path_join(here ? here : "", "nvcc.profile"));
    return text_format("%s\n", hash_hex(identity));
}

bool toolkit_describe(const char *nvcc, const NvccOptions *options, const char *folder,
                      Toolkit *toolkit) {
    Words flags = {};
    const NvccOption *host = nvcc_find(options, FLAG_HOST_COMPILER);
    const NvccOption *target = nvcc_find(options, FLAG_TARGET);
    if (host)
        option_add_to(&flags, host);
    if (target)
        option_add_to(&flags, target);
    Hash key = {};
    hash_text(&key, "called as", nvcc);
    hash_file_identity(&key, "nvcc", nvcc);
    hash_text(&key, "flags", words_quote(flags));
    for (size_t i = 0; i < COUNT_OF(INHERITED); i++)
        hash_text(&key, INHERITED[i], getenv(INHERITED[i]));

    const char *path = path_join(folder, hash_hex(key)), *text = file_text(path);
    if (read_toolkit(text, toolkit) && text_ends(text, installation_line(toolkit)))
        return true;
    text = ask_nvcc(nvcc, flags);
    if (!read_toolkit(text, toolkit))
        return false;
    file_write(path, bytes_view(text_format("%s%s", text, installation_line(toolkit))));
    return true;
}

const char *toolkit_variable(const Toolkit *toolkit, const char *name) {
    const char *prefix = text_format("%s=", name);
    for (size_t i = toolkit->variables.count; i-- > 0;)
        if (text_starts(toolkit->variables.items[i], prefix))
            return text_after(toolkit->variables.items[i], prefix);
    return nullptr;
}

bool toolkit_is_called_directly(const Toolkit *toolkit, const char *nvcc) {
    const char *here = toolkit_variable(toolkit, "_HERE_");
    struct stat called, own;
    return here && stat(nvcc, &called) == 0 && stat(path_join(here, path_name(nvcc)), &own) == 0 &&
           called.st_dev == own.st_dev && called.st_ino == own.st_ino;
}

const char *toolkit_tool(const Toolkit *toolkit, const char *name) {
    const char *folders =
        text_equal(name, "cicc") ? toolkit_variable(toolkit, "CICC_PATH") : nullptr;
    folders = folders ? folders : toolkit_variable(toolkit, "PATH");
    return path_find_program(name, folders ? folders : getenv("PATH"));
}
