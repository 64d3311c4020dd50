#include "report/progress.h"

#include "base/units.h"
#include "sched/ledger.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_STAGE_LINES = 12 };
static const double TERMINAL_INTERVAL = 0.2, PLAIN_INTERVAL = 10;

typedef struct {
    int running, files, waiting_files;
    bool lacks_memory;
    uint64_t memory, memory_budget;
    double known_work, longest_chain;
    int unknown_files;
    Words stages;
} Snapshot;

void progress_erase(Progress *progress) {
    if (progress->lines_drawn)
        printf("\033[%dF\033[J", progress->lines_drawn);
    progress->lines_drawn = 0;
}

bool progress_is_status(const char *line) {
    return *line == '[' && line[1 + strspn(line + 1, "0123456789")] == '/';
}

void progress_take_line(Progress *progress, const char *line) {
    bool is_status = progress_is_status(line);
    if (is_status) {
        progress->finished = strtol(line + 1, NULL, 10);
        progress->total = strtol(strchr(line, '/') + 1, NULL, 10);
    }
    if (is_status && progress->on_terminal)
        return;
    progress_erase(progress);
    puts(line);
}

static void add_ticket(Snapshot *snapshot, const TicketView *view, double now) {
    const Ticket *ticket = &view->ticket;
    double elapsed = ticket->state == TICKET_WAITING ? 0 : now - ticket->started;
    if (ticket->driver == NO_DRIVER) {
        snapshot->files++;
        snapshot->waiting_files += ticket->state == TICKET_WAITING;
        snapshot->unknown_files += view->label.work == 0;
        snapshot->known_work += MAX(view->label.work - elapsed, 0);
    }
    if (!ticket->is_driver && view->label.work > 0)
        snapshot->longest_chain = MAX(snapshot->longest_chain, ticket->urgency - elapsed);
    snapshot->lacks_memory |= ticket->state == TICKET_WAITING && ticket->lacked_memory;
    if (ticket->is_driver || ticket->state == TICKET_WAITING)
        return;
    snapshot->running++;
    snapshot->memory += ticket->resident;
    words_add(&snapshot->stages,
              text_format("  %-10s %-4s %8s %9s  %s", stage_name(view->label.kind),
                          view->label.arch, format_duration(elapsed), format_size(ticket->resident),
                          view->label.file));
}

static Snapshot take_snapshot(const Progress *progress) {
    Snapshot snapshot = {0};
    size_t count = 0;
    const TicketView *views =
        ledger_open() ? ledger_view(progress->tree, &count, &snapshot.memory_budget) : NULL;
    for (size_t i = 0; i < count; i++)
        add_ticket(&snapshot, &views[i], clock_now());
    return snapshot;
}

// Files with a history speak for themselves. The rest are taken to be like those already done.
static const char *time_left(const Progress *progress, const Snapshot *snapshot) {
    long unknown =
        MAX(progress->total - progress->finished - snapshot->files, 0) + snapshot->unknown_files;
    if (snapshot->unknown_files == snapshot->files && progress->finished < progress->threads)
        return "";
    double each =
        progress->finished ? (clock_now() - progress->started) / (double)progress->finished : 0;
    double seconds = snapshot->known_work / (double)progress->threads + (double)unknown * each;
    return text_format(", about %s left", format_duration(MAX(seconds, snapshot->longest_chain)));
}

static void draw(Progress *progress, const Snapshot *snapshot) {
    const char *counts =
        progress->total ? text_format("[%ld/%ld] ", progress->finished, progress->total) : "";
    const char *headline = text_format(
        "%s%d of %ld slots busy, %d files waiting%s, memory %s of %s%s", counts, snapshot->running,
        progress->threads, snapshot->waiting_files,
        snapshot->lacks_memory && snapshot->running < progress->threads ? " for memory" : "",
        format_size(snapshot->memory), format_size(snapshot->memory_budget),
        time_left(progress, snapshot));
    if (!progress->on_terminal) {
        printf("forge-parallel: %s\n", headline);
        return;
    }
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    // A line that wrapped, or scrolled away, could not be erased again.
    int width = window.ws_col ? window.ws_col - 1 : 79;
    size_t room =
        (size_t)MIN(MOST_STAGE_LINES, window.ws_row ? MAX(window.ws_row - 2, 0) : MOST_STAGE_LINES);
    progress_erase(progress);
    printf("%.*s\n", width, headline);
    for (size_t i = 0; i < MIN(snapshot->stages.count, room); i++)
        printf("%.*s\n", width, snapshot->stages.items[i]);
    progress->lines_drawn = 1 + (int)MIN(snapshot->stages.count, room);
}

void progress_update(Progress *progress) {
    double now = clock_now();
    if (now - progress->drawn >= (progress->on_terminal ? TERMINAL_INTERVAL : PLAIN_INTERVAL)) {
        ArenaMark mark = arena_mark();
        Snapshot snapshot = take_snapshot(progress);
        if (snapshot.files)
            draw(progress, &snapshot);
        arena_release(mark);
        progress->drawn = now;
    }
    fflush(stdout);
}
