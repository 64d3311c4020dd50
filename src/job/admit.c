#include "job/admit.h"

#include "base/units.h"
#include "host/events.h"
#include "job/failure.h"
#include "sched/jobserver.h"

#include <stdlib.h>
#include <sys/wait.h>

static const double SAMPLE_SECONDS = 0.02;

// The stages after cicc are put off, so that the end of a build has short work to fill in with.
static double unknown_urgency(StageKind kind) {
    return UNKNOWN_URGENCY - (kind > STAGE_CICC && kind <= STAGE_HOST ? kind : 0);
}

Request admit_request(const Job *job, StageKind kind, const char *arch) {
    Estimate estimate = history_estimate(&job->history, kind, arch);
    bool is_known = job->history.count > 0;
    uint64_t stated = stage_is_light(kind) ? 0 : job->rule_memory;
    Request request = {
        .budget = job->budget,
        .ticket = {.driver = job->driver_ticket,
                   .slots = 1,
                   .is_measured = estimate.is_current || stated,
                   .reserved = MAX(estimate.peak + estimate.peak / 32, stated),
                   .urgency =
                       is_known ? history_chain(&job->history, kind, arch) : unknown_urgency(kind),
                   .duration = estimate.is_current ? estimate.seconds : 0},
        .driver = job->owner,
        .label = {.kind = kind, .work = estimate.seconds},
        .wants_to_gather = is_known && job->driver_ticket == NO_DRIVER && getenv("FORGE_GATHER"),
    };
    size_t length = strlen(job->source), room = sizeof request.label.file - 1;
    memcpy(request.label.file, job->source + length - MIN(length, room), MIN(length, room));
    TEXT_STORE(request.label.arch, arch);
    return request;
}

static RunResult supervise(int ticket, Child *child, Run *run) {
    TreeMemory memory = {.largest = child->pid};
    while (child->pid && ledger_report(ticket, child->pid, memory)) {
        if (child_wait(child, SAMPLE_SECONDS))
            break;
        memory = process_tree_memory(child->pid);
        run_note_size(run, memory.resident);
    }
    if (child->pid) {
        child_stop(child, SIGTERM);
        return RUN_EVICTED;
    }
    if (!child->outcome.status)
        return RUN_DONE;
    child_stop(child, SIGTERM); // whatever a killed compiler driver left running
    if (events_interruption())
        return RUN_CANCELLED;
    if (explain_full_disk(&child->outcome))
        return RUN_FAILED;
    return was_killed(child->outcome.status) || reports_kill(child->outcome.err) ? RUN_KILLED
                                                                                 : RUN_FAILED;
}

// After its launcher is gone, a job must not go on to write an object that nobody waits for.
static bool job_is_over(const Job *job) {
    return events_interruption() || job->failure ||
           (*job->folder && process_state(job->owner) == PROCESS_GONE);
}

static Outcome attempt(Job *job, const Work *work, Request *request, Run *run) {
    Outcome outcome = {.status = W_EXITCODE(1, 0)};
    Grant grant;
    if (*job->folder)
        jobserver_take(job->folder, &run->token);
    int ticket = ledger_acquire(request, &grant);
    request->ticket.reserved = grant.reserved;
    if (!job_is_over(job)) {
        run->started = clock_now();
        Child child = child_start(work->command);
        RunResult result = supervise(ticket, &child, run);
        outcome = child.outcome;
        run->ended = clock_now();
        run->peak = MAX(run->peak, outcome.peak);
        run->cpu_seconds = outcome.cpu_seconds;
        run->lacked_memory = grant.lacked_memory;
        run->memory_budget = grant.memory_budget;
        run->is_opaque = work->command.may_start_daemon && work->kind != STAGE_LINK;
        run->result = result;
    }
    ledger_release(ticket, run->result == RUN_DONE && !run->is_opaque ? run->peak : 0);
    jobserver_give_back(&run->token);
    return outcome;
}

static const char *describe(const Job *job, const Run *run) {
    return text_format("%s (%s)", job->source, stage_title(run->kind, run->arch));
}

static void make_room_after_kill(const Job *job, const Run *run, int kills, Request *request) {
    bool is_last_try = kills == MOST_ATTEMPTS - 1;
    note("%s was killed, most likely for memory, at a peak of %s with a budget of %s; %s",
         describe(job, run), format_size(run->peak), format_size(run->memory_budget),
         kills == MOST_ATTEMPTS ? "giving up"
         : is_last_try          ? "trying again alone"
                                : "trying again with more room");
    uint64_t doubled = 2 * MAX(run->peak, request->ticket.reserved);
    request->ticket.reserved = is_last_try ? MAX(doubled, run->memory_budget) : doubled;
}

Finished admit_and_run(const JobContext *context, Work work) {
    Job *job = context->job;
    Request request = admit_request(job, work.kind, work.arch);
    request.ticket.slots = (int)MIN(MAX(work.slots, 1), job->budget.threads);
    request.ticket.is_restartable = !work.is_unrepeatable;
    uint64_t stated = request.ticket.reserved;
    for (int kills = 0;;) {
        Run *run = job_add_run(job, work.kind, work.arch);
        Outcome outcome = attempt(job, &work, &request, run);
        request.ticket.is_measured = request.wants_to_gather = false;
        if (run->result == RUN_EVICTED) {
            request.ticket.reserved =
                MAX(request.ticket.reserved, scheduler_reserve_after_eviction(run->peak));
            continue;
        }
        if (run->result == RUN_KILLED) {
            kills = work.is_unrepeatable ? MOST_ATTEMPTS : kills + 1;
            make_room_after_kill(job, run, kills, &request);
            if (kills < MOST_ATTEMPTS)
                continue;
        }
        if (run->result == RUN_DONE && MAX(run->peak, stated) > run->memory_budget)
            note("%s needs %s, more than the whole budget of %s, so it ran alone",
                 describe(job, run), format_size(MAX(run->peak, stated)),
                 format_size(run->memory_budget));
        return (Finished){outcome, run->ended - run->started};
    }
}
