#include "commands/command.h"

#include "base/path.h"
#include "base/units.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    // The grammar too: "[--name VALUE]" takes a value, and an operand in brackets is optional.
    const char *usage;
    const char *summary; // NULL for one that only ForgeParallel itself calls
    int (*run)(const Invocation *);
} CommandSpec;

static const CommandSpec COMMANDS[] = {
    {"threads", "[--build DIR] [--json]", "Print the thread budget.", command_threads},
    {"flags", "FILE [--build DIR] [--json]", "Print the flag that a rule gives FILE.",
     command_flags},
    {"pools", "[--build DIR] [--json]", "Print the Ninja pools and their depths.", command_pools},
    {"config", "[--write FILE] [--schema] [--build DIR] [--json]",
     "Print the effective settings as a forge.json, or its JSON Schema.", command_config},
    {"explain", "[FILE] [--build DIR] [--json]",
     "Print each limit and decision, and where it came from.", command_explain},
    {"build", "[DIR] [--target NAME] [--config NAME] [-- BUILD_TOOL_OPTIONS]",
     "Run cmake --build with a wide window, live progress and a summary.", command_build},
    {"run", "[-- COMMAND...]",
     "Run any build, such as pip, make or cargo, with its compilers inside the budget and cached.",
     command_run},
    {"link", "DIR [--nvcc PATH]",
     "Make DIR a stand-in for the CUDA toolkit, whose nvcc goes through ForgeParallel.",
     command_link},
    {"compdb", "DIR [--nvcc]", "Write DIR/forge/compile_commands.json for clang tools.",
     command_compdb},
    {"refresh", "DIR", NULL, command_refresh},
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
    {"measure", "[--nvcc COMMAND] [--workers N] [--refresh]", NULL, command_measure},
    {"cache", "[clear|zero|trim] [SIZE] [DIR] [--build DIR] [--json]",
     "Print the cache's statistics. First empty it, zero its counts, or trim it to SIZE.",
     command_cache},
    {"configure", "DIR", NULL, command_configure},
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
    return invocation->operands.count ? invocation->operands.items[0] : NULL;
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

static _Noreturn void reject(const CommandSpec *spec, const char *fault, const char *word) {
    fail(EXIT_USAGE, "%s %s\nusage: forge-parallel %s %s", fault, word, spec->name, spec->usage);
}

// Returns how many arguments it took.
static size_t read_option(const CommandSpec *spec, char **arguments, Invocation *invocation) {
    const char *name = text_copy(*arguments, strcspn(*arguments, "="));
    const char *joined = strchr(*arguments, '='), *value = "";
    bool takes_value = strstr(spec->usage, text_format("[%s ", name)) != NULL;
    if (!text_starts(name, "--") ||
        !(takes_value || (!joined && strstr(spec->usage, text_format("[%s]", name)))))
        reject(spec, "unknown option", *arguments);
    if (takes_value && !(value = joined ? joined + 1 : arguments[1]))
        reject(spec, "a value must follow", name);
    if (takes_value && invocation_option(invocation, name + 2))
        reject(spec, "more than one", name);
    if (text_starts(value, "~/")) // a shell leaves it alone after "="
        value = path_expand_home(value);
    json_object_set_new(invocation->options, name + 2, json_string_nocheck(value));
    return takes_value && !joined ? 2 : 1;
}

static void check_operands(const CommandSpec *spec, Words operands) {
    Words grammar = words_split(spec->usage, " ");
    size_t count = 0;
    for (; count < grammar.count && !text_starts(grammar.items[count], "[--"); count++)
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

int command_dispatch(char **arguments) {
    if (TEXT_IS_ANY(*arguments, "--help", "-h", "help"))
        return print_help(NULL);
    if (text_equal(*arguments, "--version")) {
        puts("forge-parallel " FORGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (text_equal(*arguments, COMMANDS[i].name))
            return run_command(&COMMANDS[i], arguments + 1);
    if (*arguments)
        fail(EXIT_USAGE, "unknown command \"%s\"; see forge-parallel --help", *arguments);
    fail(EXIT_USAGE, "no command given; see forge-parallel --help");
}
