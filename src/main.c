#include "commands/command.h"
#include "host/child.h"
#include "launch/debug_limit.h"
#include "launch/launch.h"
#include "launch/stand_in.h"

int main(int count, char **arguments) {
    (void)count;
    arena_adopt_json();
    stand_in_run_if_called(arguments);
    launch_if_behind_ccache(arguments);
    if (text_equal(arguments[1], "launch"))
        launch_compile(arguments + 2);
    if (text_equal(arguments[1], "launch-link"))
        launch_link(arguments + 2);
    if (text_equal(arguments[1], "limit-debug"))
        exec_untouched(limit_debug_info(arguments + 2));
    int status = command_dispatch(arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_errno("write", "the output");
    return status;
}
