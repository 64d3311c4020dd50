#include "policy/budget.h"

#include "host/events.h"
#include "host/resources.h"
#include "policy/threads.h"
#include "policy/window.h"
#include "sched/ledger.h"

#include <stdlib.h>

static const char HELD_VARIABLE[] = "FORGE_SLOT_HELD";

long budget_threads(const Settings *settings) {
    // An outright number needs no reading of the cgroups, and a launcher is in a hurry.
    return thread_budget(settings, settings->threads == UNSET ? host_cpus().count : 1).count;
}

uint64_t budget_memory(const Settings *settings) {
    return settings->memory ? settings->memory : memory_budget_from_free(host_free_memory().bytes);
}

Allocation budget_allocation(const Settings *settings) {
    return settings->remote == REMOTE_SLURM ? allocation_of_this_process() : (Allocation){};
}

const char CALLED_OFF_MESSAGE[] = "not made, since its build has stopped";

bool budget_is_marked_held() {
    return getenv(HELD_VARIABLE) != nullptr;
}

bool budget_is_held_above() {
    return budget_is_marked_held() || (ledger_open() && ledger_is_held_above());
}

void budget_exit_called_off(const char *output) {
    fail(EXIT_CALLED_OFF, "%s: %s", output, CALLED_OFF_MESSAGE);
}

void budget_mark_held() {
    setenv(HELD_VARIABLE, "1", 1);
    // Its tokens were meant for waiting launchers, not for a linker's threads or a nested make.
    if (window_announced().has_jobserver)
        unsetenv("MAKEFLAGS");
}

int budget_hold_slots(const Project *project, const Settings *settings, long slots) {
    if (!ledger_open() || budget_is_held_above())
        return NO_TICKET;
    events_start();
    Request request = {
        .budget = {ledger_tree(project->build_dir), budget_threads(settings), settings->memory},
        .ticket = {.driver = NO_DRIVER,
                   .slots = (int)slots,
                   .is_measured = true,
                   .urgency = UNKNOWN_URGENCY},
        .label = {.kind = STAGE_COMPILE}};
    Grant grant;
    int ticket = ledger_acquire(&request, &grant);
    if (!grant.is_called_off)
        return ticket;
    ledger_release(ticket, 0);
    budget_exit_called_off("a step of ForgeParallel's own");
}
