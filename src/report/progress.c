#include "report/progress.h"

#include "base/units.h"
#include "report/frame.h"
#include "report/table.h"
#include "report/wording.h"
#include "sched/ledger.h"

#include <stdlib.h>

constexpr int MOST_STAGE_LINES = 12;
constexpr int LONGEST_NAME = 30;
constexpr int LONGEST_NAME_BESIDE_NODE = 20;
static const double TERMINAL_INTERVAL = 0.2, PLAIN_INTERVAL = 10;

typedef struct {
    long threads;
    uint64_t memory;
} Use;

typedef struct {
    int files, waiting_files;
    bool lacks_memory;
    Use own, others;
    long remote_busy, remote_slots;
    uint64_t memory_budget;
    double known_work, longest_chain;
    int unknown_files;
    Table stages;
} Snapshot;

bool progress_is_status(const char *line) {
    return *line == '[' && line[1 + strspn(line + 1, "0123456789")] == '/';
}

void progress_take_line(Progress *progress, const char *line) {
    bool is_status = progress_is_status(line);
    if (is_status && text_ends(line, "] Re-checking globbed directories..."))
        return; // CMake's look for a new forge.json, among others
    if (is_status) {
        progress->finished = strtol(line + 1, nullptr, 10);
        progress->total = strtol(strchr(line, '/') + 1, nullptr, 10);
    }
    if (is_status && progress->on_terminal && !progress->is_verbose)
        return;
    frame_erase();
    puts(line);
}

// The end of a path says the most.
static char *shortened(const char *path, size_t longest) {
    if (strlen(path) <= longest)
        return (char *)path;
    const char *end = path + strlen(path) - (longest - strlen("..."));
    while (is_inside_character(*end))
        end++;
    return text_format("...%s", end);
}

static void add_use(Use *use, const Ticket *ticket) {
    if (ticket->is_driver || ticket->is_remote || ticket->state == TICKET_WAITING)
        return;
    use->threads += ticket->state == TICKET_SUSPENDED ? 0 : ticket->slots;
    use->memory += ticket->resident;
}

static void add_ticket(Snapshot *snapshot, const TicketView *view, double now) {
    const Ticket *ticket = &view->ticket;
    add_use(view->is_own ? &snapshot->own : &snapshot->others, ticket);
    if (!view->is_own)
        return;
    double elapsed = ticket->state == TICKET_WAITING ? 0 : MAX(now - ticket->started, 0);
    snapshot->remote_busy += ticket->is_remote ? ticket->slots : 0;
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
    TABLE_ROW(&snapshot->stages, format_duration(elapsed), format_size(ticket->resident),
              ticket->state == TICKET_SUSPENDED
                  ? "paused"
                  : (char *)stage_purpose(stage_name(view->label.kind)),
              (char *)view->label.arch);
    if (snapshot->remote_slots)
        words_add(&snapshot->stages.cells, ticket->is_remote ? view->label.node : "here");
    words_add(&snapshot->stages.cells,
              shortened(view->label.file,
                        snapshot->remote_slots ? LONGEST_NAME_BESIDE_NODE : LONGEST_NAME));
}

static Snapshot take_snapshot(const Progress *progress) {
    Snapshot snapshot = {.stages.headings = WORDS(">Time", ">Memory", "Doing", "GPU")};
    size_t count = 0;
    const TicketView *views =
        ledger_open() ? ledger_view(progress->tree, &count, &snapshot.memory_budget) : nullptr;
    for (size_t i = 0; i < count; i++)
        snapshot.remote_slots =
            MAX(snapshot.remote_slots, views[i].is_own ? views[i].remote_slots : 0);
    if (snapshot.remote_slots)
        words_add(&snapshot.stages.headings, "Node");
    words_add(&snapshot.stages.headings, "File");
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
    double seconds = snapshot->known_work / (double)(progress->threads + snapshot->remote_slots) +
                     (double)unknown * each;
    return text_format(", about %s left", format_duration(MAX(seconds, snapshot->longest_chain)));
}

// Each fits 80 columns, also behind our name.
static Words headlines(const Progress *progress, const Snapshot *snapshot) {
    const char *counts =
        progress->total ? text_format("[%ld/%ld] ", progress->finished, progress->total) : "";
    Words lines = WORDS(
        text_format("%s%s waiting%s", counts, counted(snapshot->waiting_files, "file"),
                    time_left(progress, snapshot)),
        text_format("%ld of %s busy, memory %s%s", snapshot->own.threads,
                    counted((double)progress->threads, "thread"), format_size(snapshot->own.memory),
                    snapshot->files ? text_format(" of %s", format_size(snapshot->memory_budget))
                                    : ""));
    if (snapshot->remote_slots)
        words_add(&lines,
                  text_format("%ld of %s busy in the Slurm allocation", snapshot->remote_busy,
                              counted((double)snapshot->remote_slots, "CPU")));
    if (snapshot->others.threads || snapshot->others.memory)
        words_add(&lines, text_format("other builds are using %s and %s",
                                      counted((double)snapshot->others.threads, "thread"),
                                      format_size(snapshot->others.memory)));
    if (snapshot->lacks_memory && snapshot->own.threads < progress->threads)
        words_add(&lines, "the next file waits for memory");
    return lines;
}

static void show(const Progress *progress) {
    Snapshot snapshot = take_snapshot(progress);
    Words lines = headlines(progress, &snapshot);
    if (!progress->on_terminal) {
        for (size_t i = 0; i < lines.count && snapshot.files; i++)
            printf("forge-parallel: %s\n", lines.items[i]);
    } else if (snapshot.files || progress->total) {
        Words stages = table_lines(&snapshot.stages);
        for (size_t i = 0; i < stages.count && i <= MOST_STAGE_LINES && stages.count > 1; i++)
            words_add(&lines, stages.items[i]);
        frame_draw(lines);
    } else {
        frame_erase();
    }
}

void progress_update(Progress *progress) {
    double now = clock_now();
    if (now - progress->drawn >= (progress->on_terminal ? TERMINAL_INTERVAL : PLAIN_INTERVAL)) {
        ArenaMark mark = arena_mark();
        show(progress);
        arena_release(mark);
        progress->drawn = now;
    }
    fflush(stdout);
}
