#include "remote/slurm.h"

#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "host/events.h"
#include "job/failure.h"
#include "trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// A step can wait in Slurm behind others of the user's, but one that names its node may be waiting
// for a dead one. Once it runs, it writes every second.
static const double MOST_QUEUED_SECONDS = 60, MOST_SILENT_SECONDS = 15;
// With its reply in hand, there is no need to wait for an srun that cannot reach the controller.
static const double PARTING_SECONDS = 2;
static const double LISTEN_SECONDS = 0.25;

constexpr int SRUN_OUT_OF_MEMORY = 253;

Words slurm_stage_environment() {
    Words kept = {};
    for (char **entry = environ; *entry; entry++)
        if (!TEXT_IS_ANY(text_copy(*entry, strcspn(*entry, "=")), "LD_PRELOAD", "TMPDIR",
                         TRACE_LOG_VARIABLE))
            words_add(&kept, *entry);
    if (trace_users_preload())
        words_add(&kept, text_format("LD_PRELOAD=%s", trace_users_preload()));
    return kept;
}

// srun reads most of its options from the environment too, where salloc and sbatch leave the whole
// job's: its tasks, GPUs and bindings. Only those that lead to the job are kept.
static Words srun_environment() {
    Words all = slurm_stage_environment(), kept = {};
    for (size_t i = 0; i < all.count; i++) {
        const char *name = text_copy(all.items[i], strcspn(all.items[i], "="));
        if ((!text_starts(name, "SLURM_") && !text_starts(name, "SRUN_")) ||
            TEXT_IS_ANY(name, "SLURM_JOB_ID", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT",
                        "SLURM_CLUSTER_NAME", "SLURM_WORKING_CLUSTER", "SLURM_SACK_SOCKET",
                        "SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURM_NODE_ALIASES"))
            words_add(&kept, all.items[i]);
    }
    if (getenv("TMPDIR")) // which is the job's folder
        words_add(&kept, text_format("TMPDIR=%s", path_parent(getenv("TMPDIR"))));
    return kept;
}

// scontrol works this out from SLURM_JOB_NODELIST, without asking the controller.
static Words node_names(Words environment) {
    Child child = child_start((Command){.words = WORDS("scontrol", "show", "hostnames"),
                                        .environment = environment.items});
    child_finish_within(&child, MOST_SILENT_SECONDS);
    return child.outcome.status ? (Words){} : words_split(bytes_text(child.outcome.out), "\n");
}

static const char *name_of_node(int node, Words environment) {
    if (node == ANY_NODE)
        return nullptr;
    Words names = node_names(environment);
    return names.items && (size_t)node < names.count ? names.items[node] : nullptr;
}

static int node_named(const char *name, Words environment) {
    Words names = *name ? node_names(environment) : (Words){};
    for (size_t i = 0; i < MIN(names.count, MOST_NODES); i++)
        if (text_equal(names.items[i], name))
            return (int)i;
    return ANY_NODE;
}

static Words srun_words(const Step *step, const char *node) {
    const Allocation *allocation = &step->job->allocation;
    Words words = WORDS(
        "srun", "--nodes=1", "--ntasks=1", text_format("--cpus-per-task=%d", step->slots),
        "--exact", text_format("--mem=%" PRIu64 "M", step->grant.step_memory / MIB), "--gres=none",
        "--mpi=none", "--export=ALL", "--chdir=/", "--quiet", "--quit-on-interrupt",
        text_format("--job-name=forge-%s", stage_name(step->run->kind)));
    if (allocation->is_held)
        words_add(&words, "--overlap");
    if (node)
        words_add(&words, text_format("--nodelist=%s", node));
    else if (!allocation->cpus[0])
        words_add(&words, "--relative=1");
    words_add(&words, path_of_helper());
    words_add(&words, STEP_VERB);
    return words;
}

int slurm_hold_order(const Order *order) {
    int file = memfd_create("order", MFD_CLOEXEC);
    if (file < 0 || (file_send(file, order_seal(order)) && lseek(file, 0, SEEK_SET) == 0))
        return file;
    close(file);
    return -1;
}

// Follows srun until it ends, or has to be ended. Returns why, if that is for its silence.
static const char *follow(const Step *step, Child *srun, Listener *listener) {
    double patience = step->grant.node == ANY_NODE ? MOST_QUEUED_SECONDS : MOST_SILENT_SECONDS;
    for (double last = clock_now(); srun->pid && patience > 0;) {
        child_wait(srun, LISTEN_SECONDS);
        // Time for which this process was stopped does not count.
        patience -= MIN(clock_now() - last, 4 * LISTEN_SECONDS);
        last = clock_now();
        Bytes news = child_output_from(srun, listener->text.size);
        bool was_heard = *listener->node;
        listener_take(listener, news);
        if (news.size && *listener->node)
            patience = listener->has_reply ? PARTING_SECONDS : MOST_SILENT_SECONDS;
        StageSample sample = {.child = srun->pid,
                              .memory.resident = listener->resident,
                              .is_urgent = !was_heard && *listener->node,
                              .node = listener->node};
        step->run->peak = MAX(step->run->peak, listener->resident);
        Ruling ruling = srun->pid ? ledger_report(step->ticket, sample) : RULING_GO;
        if (ruling == RULING_ABANDON)
            step->job->is_called_off = true;
        if (ruling == RULING_ABANDON || ruling == RULING_GIVE_WAY)
            break;
    }
    bool was_silent = srun->pid != 0;
    if (was_silent)
        child_stop(srun, SIGTERM);
    return !was_silent       ? nullptr
           : *listener->node ? "the node fell silent"
                             : "the step did not start";
}

// Its first line, less the names in front.
static const char *complaint_of(const Outcome *srun) {
    Words lines = words_split(bytes_text(srun->err), "\n");
    if (!lines.count)
        return "the reply was cut off";
    const char *error = strstr(lines.items[0], "error: ");
    const char *own = text_after(lines.items[0], "forge-parallel: ");
    return error ? error + strlen("error: ") : own ? own : lines.items[0];
}

static StepEnd run_srun(const Step *step, int order, Words environment, Reply *reply) {
    Run *run = step->run;
    const char *node = name_of_node(step->grant.node, environment);
    Child srun = child_start((Command){
        .words = srun_words(step, node), .environment = environment.items, .input = order});
    close(order);
    Listener listener = {};
    const char *silence = follow(step, &srun, &listener);
    TEXT_STORE(run->node, *listener.node || !node ? listener.node : node);
    if (events_interruption() || step->job->is_called_off)
        return STEP_CANCELLED;
    if (!listener.has_reply) {
        int status = srun.outcome.status;
        TEXT_STORE(run->loss, silence ? silence : complaint_of(&srun.outcome));
        return !silence && (was_killed(status) || status == W_EXITCODE(SRUN_OUT_OF_MEMORY, 0))
                   ? STEP_KILLED
                   : STEP_LOST;
    }
    *reply = listener.reply;
    run->cpu_seconds = reply->run.cpu_seconds;
    run->peak = reply->run.peak;
    run->step_seconds = reply->run.step_seconds;
    memcpy(run->sizes, reply->run.sizes, sizeof run->sizes);
    TEXT_STORE(run->loss, reply->run.loss);
    return reply->end;
}

StepEnd slurm_run_step(Step *step, int order, Reply *reply) {
    Words environment = srun_environment();
    StepEnd end = run_srun(step, order, environment, reply);
    if (end == STEP_LOST && step->grant.node == ANY_NODE)
        step->grant.node = node_named(step->run->node, environment);
    return end;
}
