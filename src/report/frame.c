// The cursor rests on an empty line above the frame, so erasing needs no count of its lines. That
// count would be wrong once the window has been narrowed, or a key has been echoed.
#include "report/frame.h"

#include "base/file.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char ERASE[] = "\r\033[J";

static volatile sig_atomic_t is_drawn;

bool is_inside_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

void frame_erase() {
    if (is_drawn && write(STDOUT_FILENO, ERASE, sizeof ERASE - 1) > 0)
        is_drawn = false;
}

static void erase_and_stop(int number) {
    frame_erase();
    raise(number);
}

// After Ctrl-Z, the shell would write over the frame.
static void watch_for_stop() {
    struct sigaction action;
    if (sigaction(SIGTSTP, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action.sa_handler = erase_and_stop;
    action.sa_flags = (int)SA_RESETHAND | SA_RESTART;
    sigaction(SIGTSTP, &action, nullptr);
}

void frame_draw(Words lines) {
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    struct winsize window = {};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col ? window.ws_col - 1U : 79, drawn = 0;
    Bytes frame = bytes_view(ERASE);
    for (; drawn < lines.count && (!window.ws_row || drawn + 1 < window.ws_row); drawn++) {
        size_t length = strnlen(lines.items[drawn], width);
        while (length && is_inside_character(lines.items[drawn][length]))
            length--;
        bytes_format(&frame, "\n%.*s", (int)length, lines.items[drawn]);
    }
    if (!drawn)
        return;
    bytes_format(&frame, "\r\033[%zuA", drawn);
    watch_for_stop();
    fflush(stdout);
    is_drawn = true;
    file_send(STDOUT_FILENO, frame);
}
