#include "report/tool_output.h"

#include "policy/budget.h"

static const char *after_colour(const char *text) {
    return *text == '\033' && strchr(text, 'm') ? strchr(text, 'm') + 1 : text;
}

const char *ninja_failure_in(const char *line) {
    const char *rest = text_after(after_colour(line), "FAILED: ");
    rest = rest ? after_colour(rest) : nullptr;
    if (rest && text_starts(rest, "[code=") && strstr(rest, "] "))
        rest = after_colour(strstr(rest, "] ") + 2);
    return rest && text_ends(rest, " ") ? rest : nullptr; // a space follows each output
}

// The stars are the same in every language.
bool is_failure_of_make(const char *line) {
    const char *space = line + strcspn(line, " "), *name = strstr(line, "make");
    return name && name < space && (text_starts(space, " *** ") || text_starts(space, " : *** "));
}

void tool_output_flush(ToolOutput *output) {
    char *rest = output->held.size ? output->held.data : nullptr;
    for (const char *line; (line = strsep(&rest, "\n")) && rest;)
        progress_take_line(output->progress, line);
    output->held.size = 0;
}

// make's line for a recipe that really failed stays. Those for the levels above add nothing.
static bool is_noise_of_make(const char *line) {
    return is_failure_of_make(line) &&
           (!strstr(line, "build.make") || text_ends(line, text_format(" %d", EXIT_CALLED_OFF)));
}

// Ninja prints a status line, a line for the failure, the command, and then its output.
void tool_output_take(ToolOutput *output, const char *line) {
    if (!output->is_called_off) {
        progress_take_line(output->progress, line);
    } else if (text_ends(line, CALLED_OFF_MESSAGE)) {
        output->held.size = 0;
    } else if (progress_is_status(line)) {
        tool_output_flush(output);
        bytes_format(&output->held, "%s\n", line);
    } else if (ninja_failure_in(line) || output->expects_command) {
        output->expects_command = !output->expects_command;
        bytes_format(&output->held, "%s\n", line);
    } else if (!is_noise_of_make(line)) {
        tool_output_flush(output);
        progress_take_line(output->progress, line);
    }
}
