#include "commands/supervise.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "config/bare_project.h"
#include "config/load.h"
#include "history/timeline.h"
#include "host/child.h"
#include "host/events.h"
#include "host/lifeline.h"
#include "host/resources.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "report/frame.h"
#include "report/summary.h"
#include "report/tool_output.h"
#include "sched/ledger.h"
#include "trace/interception.h"

#include <stdlib.h>
#include <unistd.h>

constexpr int LONGEST_LINE = 1 << 20;

static bool reports_failure(const Supervisor *supervisor, const char *line) {
    if (!supervisor->is_ninja)
        return is_failure_of_make(line);
    // A command that succeeds may print such a line too, about something else.
    const char *outputs = ninja_failure_in(line);
    return outputs && (!supervisor->survey || survey_ninja_makes(supervisor->survey, outputs));
}

static void take_line(Supervisor *supervisor, ToolOutput *output, const char *line) {
    tool_output_take(output, line);
    if (supervisor->failures_left && reports_failure(supervisor, line) &&
        !--supervisor->failures_left && ledger_open()) {
        output->is_called_off = true;
        ledger_call_off();
    }
}

static void take_lines(Supervisor *supervisor, ToolOutput *output, Bytes *text, const char *noise) {
    size_t taken = 0;
    for (char *end;
         taken < text->size && (end = memchr(text->data + taken, '\n', text->size - taken));) {
        *end = '\0';
        if (!text_equal(text->data + taken, noise))
            take_line(supervisor, output, text->data + taken);
        taken = (size_t)(end + 1 - text->data);
    }
    if (text->size - taken > LONGEST_LINE) {
        tool_output_flush(output);
        frame_erase();
        taken += fwrite(text->data + taken, 1, text->size - taken, stdout);
    }
    if (taken)
        memmove(text->data, text->data + taken, text->size - taken);
    text->size -= taken;
}

static int follow(Supervisor *supervisor, Child *child, const char *noise) {
    ToolOutput output = {.progress = &supervisor->progress};
    Bytes *text = &child->outcome.err;
    for (bool ended = false; !ended;) {
        ended = child_wait(child, 0.1);
        if (events_take_wake())
            process_continue_build_tools();
        if (ended && text->size)
            bytes_append(text, "\n", text->data[text->size - 1] != '\n');
        take_lines(supervisor, &output, text, noise);
        if (supervisor->progress.threads)
            progress_update(&supervisor->progress);
        fflush(stdout);
    }
    tool_output_flush(&output);
    frame_erase();
    return child->outcome.status;
}

int supervisor_run(Supervisor *supervisor, Words words, const char *noise) {
    Child child =
        child_start((Command){.words = words, .output = OUTPUT_PIPED, .may_start_daemon = true});
    return follow(supervisor, &child, noise);
}

int supervisor_run_aside(Supervisor *supervisor, Words words) {
    Child child = child_start(
        (Command){.words = words, .output = OUTPUT_INHERITED, .may_start_daemon = true});
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return follow(supervisor, &child, nullptr);
}

Supervisor supervisor_start(const Project *project) {
    lifeline_supervise();
    folder_sweep_temporaries();
    // make runs each folder's commands in that folder.
    if (getenv("FORGE_STATE_DIR"))
        setenv("FORGE_STATE_DIR", path_absolute(ledger_folder(), nullptr), 1);
    return (Supervisor){
        .recorded_before = timeline_size(project),
        .progress = {.tree = ledger_tree(project->build_dir),
                     .on_terminal = isatty(STDOUT_FILENO) && !text_equal(getenv("TERM"), "dumb"),
                     .started = clock_now(),
                     .drawn = clock_now()}};
}

long supervisor_wide_window(const Settings *settings) {
    Allocation allocation = budget_allocation(settings);
    return window_within(
        budget_threads(settings) + allocation_slots(&allocation),
        (WindowRoom){host_open_file_limit(), host_process_room(), budget_memory(settings)});
}

void supervisor_intercept(const Project *project, const char *names) {
    timeline_gather_build();
    setenv(PROJECT_VARIABLE, project->build_dir, 1);
    interception_start(settings_cache_dir(&(Settings){}, project), names);
}

void supervisor_summarise(const Supervisor *supervisor, const Project *project, int status) {
    bool has_compiled = timeline_size(project) != supervisor->recorded_before;
    summary_print(has_compiled ? timeline_last_build(project) : (Timeline){},
                  clock_now() - supervisor->progress.started, status != 0);
    fflush(stdout);
}
