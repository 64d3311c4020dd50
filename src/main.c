#include "commands/command.h"
#include "commands/intercepted.h"
#include "host/child.h"
#include "launch/debug_limit.h"
#include "launch/launch.h"
#include "launch/node.h"
#include "launch/stand_in.h"
#include "prefix/prefix.h"
#include "remote/order.h"
#include "trace/interception.h"

#include <fcntl.h>
#include <unistd.h>

// A file that took the number of a closed stream would receive that stream's text. These fail
// every read or write, as a closed one does.
static void occupy_closed_streams() {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 &&
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            fail_errno("open", "/dev/null");
}

int main(int, char **arguments) {
    occupy_closed_streams();
    arena_adopt_json();
    stand_in_run_if_called(arguments);
    if (text_equal(arguments[1], "intercepted"))
        run_intercepted(arguments + 2);
    interception_leave(); // the helper's own compilers are inside the budget already
    launch_if_behind_ccache(arguments);
    prefix_run_if_called(arguments);
    if (text_equal(arguments[1], "launch"))
        launch_compile(arguments + 2);
    if (text_equal(arguments[1], STEP_VERB))
        node_run_step();
    if (text_equal(arguments[1], "launch-link"))
        launch_link(arguments + 2);
    if (text_equal(arguments[1], "limit-debug"))
        exec_untouched(limit_debug_info(arguments + 2));
    int status = command_dispatch(arguments + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_errno("write", "the output");
    return status;
}
