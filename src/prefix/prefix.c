#include "prefix/prefix.h"

#include "base/file.h"
#include "base/path.h"
#include "config/bare_project.h"
#include "config/load.h"
#include "config/rules.h"
#include "host/child.h"
#include "host/lifeline.h"
#include "launch/debug_limit.h"
#include "launch/launch.h"
#include "nvcc/compilers.h"
#include "nvcc/wrapper.h"
#include "policy/budget.h"
#include "prefix/shader.h"
#include "prefix/shape.h"
#include "trace/interception.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int NOT_FOUND = 127;

static bool is_launcher(const char *program) {
    return TEXT_IS_ANY(path_name(program), "ccache", "sccache", "distcc", "icecc");
}

// Other programs may be compilers too, but a mistyped command must not start one.
static bool may_be_compiler(const char *word) {
    return is_named_compiler(word) || is_launcher(word) || (*word != '-' && strchr(word, '/')) ||
           ((text_ends(word, "cc") || text_ends(word, "cxx") || text_ends(word, "++") ||
             text_ends(word, "fortran")) &&
            path_find_program(word, getenv("PATH")));
}

// Given CXX="forge-parallel g++", PyTorch and setuptools take the first word alone for the compiler
// when they ask its version or link.
static void run_if_taken_for_cxx(char **flags) {
    const char *variable = getenv("CXX");
    Words cxx = words_split_quoted(variable ? variable : "");
    if (**flags != '-' || TEXT_IS_ANY(*flags, "--help", "-h", "--version") || cxx.count < 2)
        return;
    const char *first = path_find_program(cxx.items[0], getenv("PATH"));
    if (!first || !is_helper(first) || !may_be_compiler(cxx.items[1]))
        return;
    Words command = words_from(cxx.items + 1);
    words_add_all(&command, flags);
    prefix_run(command);
}

void prefix_run_if_called(char **arguments) {
    const char *called = arguments[0];
    if (is_named_compiler(called))
        prefix_run(words_from(arguments));
    if (!arguments[1])
        return;
    run_if_taken_for_cxx(arguments + 1);
    if (text_ends(called, "forge/" TREE_PREFIX_NAME))
        setenv(PROJECT_VARIABLE, path_parent(path_parent(path_absolute(called, nullptr))), 1);
    else if (!may_be_compiler(arguments[1]))
        return;
    prefix_run(words_from(arguments + 1));
}

// make enters a folder for each part of a build, and they are all one.
static const char *folder_of_build() {
    char folder[PATH_MAX];
    pid_t tool = lifeline_of_this_process().outermost.pid;
    return tool > 0 && realpath(text_format("/proc/%d/cwd", tool), folder)
               ? text_format("%s", folder)
               : path_absolute(".", nullptr);
}

static const char *choose_tree() {
    const char *given = getenv(PROJECT_VARIABLE);
    if (given && project_exists(given))
        return given;
    const char *around = project_around().build_dir;
    return around ? around : bare_project_make(folder_of_build());
}

// The writer may be another compiler, which needs a slot before this one may take the last.
static void read_input_first() {
    Bytes input = {};
    int copy = memfd_create("input", 0);
    if (!file_drain(STDIN_FILENO, SIZE_MAX, &input) || !file_send(copy, input) ||
        lseek(copy, 0, SEEK_SET) != 0 || dup2(copy, STDIN_FILENO) < 0)
        fail_errno("read", "standard input");
    close(copy);
}

static Words from_compiler(Words command) {
    size_t launchers = 0;
    while (launchers + 1 < command.count && is_launcher(command.items[launchers]))
        launchers++;
    return (Words){command.items + launchers, command.count - launchers, 0};
}

static bool read_request(Words command, LaunchRequest *request) {
    Words own = from_compiler(command);
    return is_named_shader_compiler(own.items[0]) ? shader_read(own, request)
                                                  : shape_read(own, request);
}

static Words with_debug_info(const JobContext *context, Words command, const char *source) {
    const Settings *settings = &context->settings;
    const Rule *rule =
        settings->rules.count
            ? rule_for(&settings->rules, project_source_name(&context->project, source))
            : nullptr;
    long request = rule ? rule->debug_info : UNSET;
    if (is_named_shader_compiler(command.items[0]))
        return shader_with_debug_info(command, settings, request);
    return is_named_nvcc(from_compiler(command).items[0]) &&
                   (request != UNSET || settings->debug_info != UNSET)
               ? settle_debug_info(command, request, settings->debug_info)
               : command;
}

void prefix_run(Words command) {
    const char *program = command.items[0];
    if (!(command.items[0] = (char *)find_real_compiler(program)))
        fail(NOT_FOUND, "%s: no such compiler%s", program,
             strchr(program, '/') && !path_exists(program) ? "" : " on the PATH");
    LaunchRequest request = {};
    if (budget_is_marked_held() || !read_request(command, &request))
        exec_untouched(command);
    if (!(request.build_dir = choose_tree())) {
        note("warning: cannot make a folder in ~/.cache or in this one (%s), so %s runs untouched",
             strerror(errno), path_name(program));
        exec_untouched(command);
    }
    if (request.reads_input)
        read_input_first();
    JobContext context = launch_context(&request);
    if (request.source)
        command = with_debug_info(&context, command, request.source);
    launch_job(context, &request, command);
}

bool prefix_holds_back(Words command) {
    // PyTorch and Meson put it in front if it is installed. Its own work is brief.
    if (command.count > 1 && text_equal(path_name(command.items[0]), "ccache"))
        command = words_from(command.items + 1);
    const char *path = path_find_program(command.items[0], getenv("PATH"));
    if (!path)
        return false;
    bool is_ours = is_helper(path);
    if (is_ours && !is_named_compiler(path)) {
        if (command.count < 2 || text_starts(command.items[1], "launch"))
            return command.count > 1;
        command = words_from(command.items + 1);
        return may_be_compiler(command.items[0]) && read_request(command, &(LaunchRequest){});
    }
    command = is_ours ? command : wrapper_skip(command);
    path = path_find_program(command.items[0], getenv("PATH"));
    return is_named_compiler(path) && (is_ours || can_be_intercepted(path)) &&
           read_request(command, &(LaunchRequest){});
}
