#include "commands/command.h"

#include "base/path.h"
#include "base/spelling.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    // The grammar too: "[--name VALUE]" takes a value, "[--name VALUE...]" several, and
    // "[--name [N]]" perhaps a number. "[-n|--name]" has a letter. An operand in brackets is
    // optional.
    const char *usage;
    const char *summary; // Null for one that only ForgeParallel itself calls
    int (*run)(const Invocation *);
} CommandSpec;

static const CommandSpec COMMANDS[] = {
    {"threads", "[--build DIR] [--json]", "Print how many threads a build may use.",
     command_threads},
    {"flags", "FILE [--build DIR] [--json]",
     "Print the --threads flag that a rule in the settings gives FILE, if any.", command_flags},
    {"pools", "[--build DIR] [--json]",
     "Print Ninja's job pools, and how many jobs each may start at once.", command_pools},
    {"config", "[--write FILE] [--schema] [--build DIR] [--json]",
     "Print the effective settings as a forge.json, or its JSON Schema.", command_config},
    {"explain", "[FILE] [--build DIR] [--json]",
     "Say how FILE was last built and why; or where each setting came from.", command_explain},
    {"build",
     "[DIR] [--preset NAME] [--list-presets] [-t|--target NAME...] [--config NAME] "
     "[-j|--parallel [N]] [-v|--verbose] [--clean-first] [-- BUILD_TOOL_OPTIONS]",
     "Run cmake --build, longest files first, with progress and a summary.", command_build},
    {"run", "[-- COMMAND...]",
     "Run any build, such as pip, make or cargo, with its compilers inside the budget and cached.",
     command_run},
    {"link", "DIR [--nvcc PATH]",
     "Make DIR a stand-in for the CUDA toolkit, whose nvcc goes through ForgeParallel.",
     command_link},
    {"compdb", "DIR [--nvcc]", "Write DIR/forge/compile_commands.json for clang tools.",
     command_compdb},
    {"refresh", "DIR", nullptr, command_refresh},
    {"report",
     "[DIR] [--json] [--markdown] [--html FILE] [--trace FILE] [--names full|short|balanced] "
     "[--compare FILE] "
     "[--threshold PERCENT]",
     "Print where the last build's time and memory went.", command_report},
    {"probe",
     "[--device cpu|N] [--json] [--header FILE] [--cmake FILE] [--refresh] [--required] [--nvcc "
     "PATH] [--build DIR]",
     "Measure the GPUs or the CPU, and print the profile.", command_probe},
    {"roofline",
     "[--profile FILE] [--ops N] [--bytes N] [--type NAME] [--device N] [--compute-threshold X] "
     "[--memory-threshold X] [--svg FILE] [--json]",
     "Print the least time that this work can take.", command_roofline},
    {"tune", "NAME [--refresh] [--exhaustive] [--check] [--build DIR]",
     "Run one forge_parallel_tune call, as the build does; again; on every candidate; or only "
     "check it.",
     command_tune},
    {"measure", "[--nvcc COMMAND] [--workers N] [--refresh]", nullptr, command_measure},
    {"cache", "[clear|zero|trim] [SIZE] [DIR] [--build DIR] [--json]",
     "Print the cache's statistics. First empty it, zero its counts, or trim it to SIZE.",
     command_cache},
    {"configure", "DIR", nullptr, command_configure},
};

const char *invocation_option(const Invocation *invocation, const char *name) {
    return json_string_value(json_object_get(invocation->options, name));
}

double invocation_number(const Invocation *invocation, const char *name, double otherwise) {
    const char *text = invocation_option(invocation, name);
    double number = otherwise;
    if (text && (!parse_number(text, &number) || number < 0))
        fail(EXIT_USAGE, "--%s must be a number that is not negative, not \"%s\"", name, text);
    return number;
}

const char *invocation_operand(const Invocation *invocation) {
    return invocation->operands.count ? invocation->operands.items[0] : nullptr;
}

Project invocation_project(const Invocation *invocation) {
    const char *build_dir = invocation_option(invocation, "build");
    return build_dir ? project_open(build_dir) : project_around();
}

static int print_help(const CommandSpec *only) {
    if (!only)
        puts("forge-parallel keeps a CUDA build on every core, inside its memory.\n");
    for (const CommandSpec *spec = COMMANDS; spec < COMMANDS + COUNT_OF(COMMANDS); spec++)
        if (spec->summary && (!only || only == spec))
            printf("forge-parallel %s %s\n    %s\n", spec->name, spec->usage, spec->summary);
    if (!only)
        puts("forge-parallel COMPILER ARGUMENTS...\n"
             "    Run one call of nvcc, GCC, Clang or glslangValidator inside the budget.\n"
             "forge-parallel --help | --version\n\n"
             "Exit status: 0 for success, 2 for a usage or settings error, 1 for any other "
             "failure.");
    return EXIT_SUCCESS;
}

[[noreturn]] static void reject(const CommandSpec *spec, const char *fault, const char *word) {
    fail(EXIT_USAGE, "%s %s\nusage: forge-parallel %s %s", fault, word, spec->name, spec->usage);
}

// Where the usage has this option's long name, or null.
static const char *find_option(const CommandSpec *spec, const char *word) {
    if (!text_starts(word, "--")) {
        const char *letter = strstr(spec->usage, text_format("[%.2s|", word));
        return letter ? letter + strlen("[-x|") : nullptr;
    }
    const char *name = text_copy(word, strcspn(word, "="));
    for (const char *at = spec->usage; name[2] && (at = strstr(at, name)); at++)
        if (strcspn(at, " ]") == strlen(name))
            return at;
    return nullptr;
}

// Returns how many it took.
static size_t read_list(json_t *options, const char *key, const char *first, char **rest) {
    if (!json_object_get(options, key))
        json_object_set_new(options, key, json_array());
    json_t *list = json_object_get(options, key);
    json_array_append_new(list, json_string_nocheck(first));
    size_t count = 0;
    while (rest[count] && *rest[count] != '-')
        json_array_append_new(list, json_string_nocheck(rest[count++]));
    return count;
}

// Returns how many arguments it took.
static size_t read_option(const CommandSpec *spec, char **arguments, Invocation *invocation) {
    const char *word = *arguments, *place = find_option(spec, word);
    if (!place)
        reject(spec, "unknown option", word);
    const char *name = text_copy(place, strcspn(place, " ]"));
    const char *form = text_copy(place + strlen(name), strcspn(place + strlen(name), "]"));
    const char *joined = word + (word[1] == '-' ? strlen(name) : strlen("-x"));
    const char *value = *joined ? joined + (*joined == '=') : nullptr, *next = arguments[1];
    if (value && !*form)
        reject(spec, "no value may follow", name);
    bool is_optional = text_starts(form, " [");
    size_t taken = 1;
    if (*form && !value && next && (!is_optional || isdigit((unsigned char)*next)))
        value = arguments[taken++];
    if (*form && !value && !is_optional)
        reject(spec, "a value must follow", name);
    if (text_ends(form, "..."))
        return taken + read_list(invocation->options, name + 2, value, arguments + taken);
    if (*form && !is_optional && invocation_option(invocation, name + 2))
        reject(spec, "more than one", name);
    if (value && text_starts(value, "~/")) // a shell leaves it alone after "="
        value = path_expand_home(value);
    json_object_set_new(invocation->options, name + 2, json_string_nocheck(value ? value : ""));
    return taken;
}

static void check_operands(const CommandSpec *spec, Words operands) {
    Words grammar = words_split(spec->usage, " ");
    size_t count = 0;
    for (; count < grammar.count && !text_starts(grammar.items[count], "[-"); count++)
        if (count >= operands.count && *grammar.items[count] != '[')
            reject(spec, "missing", grammar.items[count]);
    if (operands.count > count)
        reject(spec, "unexpected argument", operands.items[count]);
}

static int run_command(const CommandSpec *spec, char **arguments) {
    Invocation invocation = {.options = json_object()};
    while (*arguments && !text_equal(*arguments, "--")) {
        if (TEXT_IS_ANY(*arguments, "--help", "-h"))
            return print_help(spec);
        if (spec->run == command_run && **arguments != '-')
            return spec->run(&(Invocation){.passed_on = words_from(arguments)});
        if (**arguments == '-')
            arguments += read_option(spec, arguments, &invocation);
        else
            words_add(&invocation.operands, *arguments++);
    }
    if (*arguments)
        words_add_all(strstr(spec->usage, "[-- ") ? &invocation.passed_on : &invocation.operands,
                      arguments + 1);
    check_operands(spec, invocation.operands);
    return spec->run(&invocation);
}

[[noreturn]] static void reject_command(const char *word) {
    Words names = {};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (COMMANDS[i].summary)
            words_add(&names, COMMANDS[i].name);
    Spelling nearest = spelling_nearest(word, names);
    fail(EXIT_USAGE, "unknown command \"%s\"; %s", word,
         nearest.is_close ? text_format("did you mean %s?", nearest.name)
                          : "see forge-parallel --help");
}

int command_dispatch(char **arguments) {
    if (text_equal(*arguments, "help") && arguments[1] && !text_equal(arguments[1], "help"))
        return command_dispatch(WORDS(arguments[1], "--help").items);
    if (TEXT_IS_ANY(*arguments, "--help", "-h", "help"))
        return print_help(nullptr);
    if (text_equal(*arguments, "--version")) {
        puts("forge-parallel " FORGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (text_equal(*arguments, COMMANDS[i].name))
            return run_command(&COMMANDS[i], arguments + 1);
    if (*arguments)
        reject_command(*arguments);
    fail(EXIT_USAGE, "no command given; see forge-parallel --help");
}
