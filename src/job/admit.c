#include "job/admit.h"

#include "base/path.h"
#include "base/units.h"
#include "host/events.h"
#include "host/lifeline.h"
#include "host/lock.h"
#include "job/failure.h"
#include "policy/budget.h"
#include "policy/window.h"
#include "sched/jobserver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const double SAMPLE_SECONDS = 0.02, IDLE_SAMPLE_SECONDS = 0.25;
// A slot that was free is granted sooner than this.
static const double LEAST_WAIT_SECONDS = 0.02;
// A gap this long between two samples means that this process was stopped.
static const double STOPPED_GAP_SECONDS = 1;
// The share of its time that a command computes, if no server does the work for it.
static const double LEAST_OWN_WORK = 0.5;

static double urgency_without_history(const Job *job, StageKind kind) {
    double slowest = 0;
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        slowest = MAX(slowest, run->cpu_seconds);
    return stage_unknown_urgency(kind, job_cudafe_seconds(job), slowest);
}

Request admit_request(const Job *job, StageKind kind, const char *arch) {
    Estimate estimate = history_estimate(&job->history, kind, arch);
    bool is_known = job->history.count > 0;
    uint64_t stated = stage_is_light(kind) ? 0 : job->rule_memory;
    Request request = {
        .budget = job->budget,
        .allocation = job->allocation,
        .ticket = {.driver = job->driver_ticket,
                   .slots = 1,
                   .is_measured = estimate.is_current || stated,
                   .reserved = MAX(estimate.peak + estimate.peak / 32, stated),
                   .urgency = is_known ? history_chain(&job->history, kind, arch)
                                       : urgency_without_history(job, kind),
                   .curve = estimate.curve,
                   .duration = estimate.is_current ? estimate.seconds : 0},
        .driver = job->owner,
        .label = {.kind = kind, .work = estimate.seconds},
        .wants_to_gather =
            is_known && job->driver_ticket == NO_DRIVER && window_announced().is_wide,
    };
    if (stated)
        request.ticket.curve = (Curve){};
    size_t length = strlen(job->source), room = sizeof request.label.file - 1;
    memcpy(request.label.file, job->source + length - MIN(length, room), MIN(length, room));
    TEXT_STORE(request.label.arch, arch);
    return request;
}

// Follows the child until it ends or has to be ended, and returns the last ruling.
static Ruling watch(int ticket, Child *child, Run *run, bool is_to_be_confined) {
    StageSample sample = {.child = child->pid, .memory.largest = child->pid, .is_urgent = true};
    for (double last = clock_now(); child->pid; sample.is_urgent = false) {
        Ruling ruling = ledger_report(ticket, sample);
        if (ruling == RULING_GIVE_WAY || ruling == RULING_ABANDON)
            return ruling;
        bool was_stopped = sample.is_stopped;
        sample.is_stopped = ruling == RULING_HOLD;
        if (sample.is_stopped || was_stopped)
            child_hold(child, sample.is_stopped); // each time, as fg continues the whole group
        if (sample.is_stopped != was_stopped)
            continue;
        child_wait(child, sample.is_stopped ? IDLE_SAMPLE_SECONDS : SAMPLE_SECONDS);
        double gap = clock_now() - last;
        last += gap;
        run->paused_seconds += sample.is_stopped || gap > STOPPED_GAP_SECONDS ? gap : 0;
        if (child->pid && is_to_be_confined)
            is_to_be_confined = !process_confine_threads(child->pid);
        if (child->pid) {
            sample.memory = process_tree_memory(child->pid);
            run_note_size(run, sample.memory.resident);
            sample.largest = run->peak;
        }
    }
    // While this process was stopped, another may have ended the child in its name.
    if (!child->outcome.status || events_interruption())
        return RULING_GO;
    sample.is_urgent = true;
    Ruling ruling = ledger_report(ticket, sample);
    return ruling == RULING_GIVE_WAY && !was_killed(child->outcome.status) &&
                   !reports_kill(child->outcome.err)
               ? RULING_GO
               : ruling;
}

static RunResult supervise(Job *job, const Work *work, int ticket, Child *child, Run *run) {
    Ruling ruling = watch(ticket, child, run, work->shares_one_cpu);
    if (ruling == RULING_GIVE_WAY || ruling == RULING_ABANDON) {
        child_stop(child, SIGTERM);
        if (ruling == RULING_GIVE_WAY)
            return RUN_EVICTED;
        job->is_called_off = true;
        child->outcome.status = W_EXITCODE(EXIT_CALLED_OFF, 0);
        return RUN_CANCELLED;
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
    return events_interruption() || job->failure || job->is_called_off ||
           (*job->folder && process_state(job->owner) == PROCESS_GONE);
}

int admit_acquire(Job *job, const Request *request, Grant *grant) {
    int ticket = ledger_acquire(request, grant);
    if (grant->is_first && job->lacks_allocation)
        note("warning: FORGE_REMOTE=slurm needs an allocation, and SLURM_JOB_ID names none, so "
             "everything runs here; build inside salloc or sbatch");
    // An error of its own is worth more than that news.
    if (grant->is_called_off && !job->failure)
        job->is_called_off = true;
    return ticket;
}

void admit_release(int ticket, bool has_failed, uint64_t peak) {
    if (has_failed && window_announced().stops_at_failure)
        ledger_release_after_failure(ticket);
    else
        ledger_release(ticket, peak);
}

// A kill gets twice the memory. After any other trouble but a loss, this machine has the last word.
static Outcome attempt_step(const Work *work, Step *step, Ticket *next) {
    static const RunResult RESULTS[] = {
        [STEP_DONE] = RUN_DONE, [STEP_FAILED] = RUN_LOST,   [STEP_KILLED] = RUN_KILLED,
        [STEP_LOST] = RUN_LOST, [STEP_MISMATCH] = RUN_LOST, [STEP_CANCELLED] = RUN_CANCELLED};
    Outcome outcome = {.status = W_EXITCODE(EXIT_CALLED_OFF, 0)};
    Run *run = step->run;
    while (clock_now() < step->grant.start && !events_interruption())
        events_wait(MAX(step->grant.start - clock_now(), 0), -1);
    run->is_remote = true;
    run->started = clock_now();
    StepEnd end =
        events_interruption() ? STEP_CANCELLED : work->courier->run(work->courier, step, &outcome);
    run->ended = clock_now();
    run->memory_budget = step->grant.memory_budget;
    run->step_memory = step->grant.step_memory;
    run->is_news = ledger_note_step(step->ticket, step->grant.node, end);
    run->result = RESULTS[end];
    next->is_portable = end == STEP_KILLED || end == STEP_LOST;
    next->has_lost_step |= end == STEP_LOST;
    next->reserved = MAX(next->reserved, run->peak);
    if (end == STEP_KILLED)
        next->step_memory = 2 * MAX(run->step_memory, run->peak);
    return outcome;
}

// A stage that had to wait gets the memory of the one that made room for it.
static ToolMemory memory_for(const Run *run, bool was_killed_before) {
    if (was_killed_before)
        return MEMORY_SHORT;
    return clock_now() - run->queued > LEAST_WAIT_SECONDS ? MEMORY_JUST_FREED : MEMORY_UNUSED;
}

static Outcome attempt(Job *job, const Work *work, Request *request, Run *run, int kills) {
    Outcome outcome = {.status = W_EXITCODE(1, 0)};
    Grant grant = {};
    if (*job->folder)
        jobserver_take(job->folder, &run->token);
    int ticket = job_is_over(job) ? NO_TICKET : admit_acquire(job, request, &grant);
    request->ticket.reserved = grant.reserved;
    bool runs = grant.was_granted && !job_is_over(job);
    ToolMemory memory = memory_for(run, kills || request->ticket.step_memory);
    if (runs && grant.is_remote && work->courier) {
        Step step = {job, ticket, request->ticket.slots, grant, run, memory};
        outcome = attempt_step(work, &step, &request->ticket);
    } else if (runs) {
        run->started = clock_now();
        Command command = work->command;
        command.environment = trace_tool_environment(memory);
        Child child = child_start(command);
        RunResult result = supervise(job, work, ticket, &child, run);
        outcome = child.outcome;
        run->ended = clock_now();
        run->peak = MAX(run->peak, outcome.peak);
        run->cpu_seconds = outcome.cpu_seconds;
        run->lacked_memory = grant.lacked_memory;
        run->memory_budget = grant.memory_budget;
        // A wrapper that runs the compiler itself is in plain sight.
        run->is_opaque = work->command.may_start_daemon && work->kind != STAGE_LINK &&
                         run->cpu_seconds < LEAST_OWN_WORK * (run->ended - run->started);
        run->result = result;
    }
    admit_release(ticket, run->result == RUN_FAILED && work->kind != STAGE_KEY,
                  run->result == RUN_DONE && !run->is_opaque ? run->peak : 0);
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
    work.command.holds_the_build = true;
    request.ticket.is_restartable = !work.is_unrepeatable;
    uint64_t stated = request.ticket.reserved;
    request.ticket.is_portable = work.courier != nullptr;
    for (int kills = 0, steps = 0;;) {
        Run *run = job_add_run(job, work.kind, work.arch);
        Outcome outcome = attempt(job, &work, &request, run, kills);
        request.ticket.is_measured = request.wants_to_gather = false;
        if (run->is_remote && (run->result == RUN_LOST || run->result == RUN_KILLED)) {
            request.ticket.is_portable &= ++steps < MOST_ATTEMPTS;
            continue;
        }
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
        if (run->result == RUN_DONE && !run->is_remote &&
            MAX(run->peak, stated) > run->memory_budget)
            note("%s needs %s, more than the whole budget of %s, so it ran alone",
                 describe(job, run), format_size(MAX(run->peak, stated)),
                 format_size(run->memory_budget));
        return (Finished){outcome, run->ended - run->started - run->paused_seconds};
    }
}

Outcome admit_run_driver(Job *job, Command command) {
    command.holds_the_build = true;
    Child child = child_start(command);
    while (!child_wait(&child, IDLE_SAMPLE_SECONDS)) {
        if (ledger_report(job->driver_ticket, (StageSample){}) == RULING_ABANDON) {
            job->is_called_off = true;
            child_stop(&child, SIGTERM);
        }
    }
    if (child.outcome.status)
        child_stop(&child, SIGTERM);
    return child.outcome;
}

void admit_exit_if_called_off(const Job *job, const Outcome *outcome, const char *object) {
    if (!job->is_called_off || !outcome->status || events_interruption())
        return;
    // Unless this job was writing it, the object is not ours: the next build may have made it.
    for (const Run *run = job->runs; run < job_runs_end(job); run++)
        if (run->started > 0 && run->kind >= STAGE_HOST)
            unlink(object);
    budget_exit_called_off(job->object);
}

[[noreturn]] static void run_without_ledger(const char *build_dir, Words command) {
    note("warning: cannot use the private folder %s (%s), so this runs outside the budget",
         ledger_folder(), strerror(errno));
    // The ledger was usable when the window was chosen, and hundreds may be starting now.
    if (!window_announced().is_wide)
        exec_untouched(command);
    lock_take(path_join(build_dir, "forge/turn.lock"), LOCK_PATIENTLY);
    if (lifeline_state(lifeline_of_this_process()) == PROCESS_GONE)
        budget_exit_called_off("an object");
    Command whole = {.words = command, .output = OUTPUT_INHERITED, .may_start_daemon = true};
    events_exit_like(child_run(whole).status);
}

void admit_open_ledger(const char *build_dir, Words command) {
    if (!ledger_open())
        run_without_ledger(build_dir, command);
    if (ledger_is_held_above())
        exec_untouched(command);
}

void admit_learn_curve(const Run *run, Estimate *estimate) {
    double seconds = run->ended - run->started;
    // Time spent suspended would stretch one part of the curve.
    if (estimate->is_current && run->paused_seconds < seconds / CURVE_STEPS)
        estimate->curve = curve_from_sizes(run->sizes, SIZE_STEPS, seconds / run->step_seconds,
                                           (uint32_t)(run->peak / MIB));
}
