// The ledger between real processes: forks of this one, which report through their exit status.
#include "unit.h"

#include "host/events.h"
#include "host/lock.h"
#include "sched/shared.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRANTED, CALLED_OFF, INTERRUPTED };
constexpr int MOST_SECONDS = 60;

static const Request ONE_SLOT = {
    .budget = {.tree = {1, 1}, .threads = 1, .memory = GIB},
    .ticket = {.driver = NO_DRIVER, .slots = 1, .is_measured = true, .reserved = MIB},
    .label = {.kind = STAGE_COMPILE}};

// Returns the new ledger's path.
static const char *open_new_ledger() {
    alarm(MOST_SECONDS); // a hang is a failure
    setenv("FORGE_STATE_DIR", path_join(scratch_folder(), "state"), 1);
    assert_true(ledger_open());
    glob_t found;
    assert_int_equal(glob(path_join(ledger_folder(), "ledger-*"), 0, nullptr, &found), 0);
    const char *path = text_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static int take_slot() {
    Grant grant;
    int ticket = ledger_acquire(&ONE_SLOT, &grant);
    assert_true(grant.was_granted);
    return ticket;
}

static size_t count_tickets(TicketState wanted) {
    size_t count, matching = 0;
    const TicketView *views = ledger_view(ONE_SLOT.budget.tree, &count, &(uint64_t){});
    for (size_t i = 0; i < count; i++)
        matching += views[i].ticket.state == wanted;
    return matching;
}

static void wait_for_tickets(TicketState wanted, size_t count) {
    while (count_tickets(wanted) != count)
        usleep(2000);
}

static pid_t start_process(int (*work)(void)) {
    pid_t pid = fork();
    if (pid)
        return pid;
    alarm(MOST_SECONDS);
    signal(SIGTERM, SIG_DFL);
    events_start();
    _exit(ledger_open() ? work() : -1);
}

static int status_of(pid_t pid) {
    int status;
    assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// It dies with its ticket.
static int ask_for_slot() {
    Grant grant;
    ledger_acquire(&ONE_SLOT, &grant);
    return grant.was_granted ? GRANTED : grant.is_called_off ? CALLED_OFF : INTERRUPTED;
}

static pid_t start_waiter() {
    size_t before = count_tickets(TICKET_WAITING);
    pid_t pid = start_process(ask_for_slot);
    wait_for_tickets(TICKET_WAITING, before + 1);
    return pid;
}

TEST(a_slot_passes_on_at_a_release_and_at_a_death) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t first = start_waiter(), second = start_waiter();
    assert_int_equal(count_tickets(TICKET_RUNNING), 1);
    ledger_release(ticket, 0);
    assert_int_equal(status_of(first), GRANTED);
    assert_int_equal(status_of(second), GRANTED);
}

TEST(a_stopped_waiter_is_passed_over_until_it_continues) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t stopped = start_waiter();
    assert_non_null(shared_begin()); // so that it cannot be stopped with the lock
    kill(stopped, SIGSTOP);
    status_of(stopped);
    shared_commit();
    pid_t other = start_waiter();
    ledger_release(ticket, 0);
    assert_int_equal(status_of(other), GRANTED);
    kill(stopped, SIGCONT);
    assert_int_equal(status_of(stopped), GRANTED);
}

static void assert_slot_is_kept(int ticket) {
    assert_int_equal(ledger_report(ticket, (StageSample){.is_urgent = true}), RULING_GO);
    assert_int_equal(count_tickets(TICKET_RUNNING), 1);
}

TEST(a_file_cut_or_changed_anywhere_is_made_again) {
    const char *path = open_new_ledger();
    int ticket = take_slot(), file = open(path, O_RDWR);
    size_t used = offsetof(Shared, board.tickets) + sizeof(Ticket) + sizeof(Holder);
    for (off_t at = 0; at < (off_t)used; at += at < 64 ? 1 : 61) {
        assert_int_equal(pwrite(file, "\xff\x7f\xff\x7f", 4, at), 4);
        assert_slot_is_kept(ticket);
        assert_int_equal(ftruncate(file, at), 0);
        assert_slot_is_kept(ticket);
    }
    close(file);
    ledger_release(ticket, 0);
}

TEST(holder_and_waiter_keep_their_places_when_the_folder_is_removed) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t waiter = start_waiter();
    assert_non_null(shared_begin());
    folder_remove(ledger_folder());
    assert_false(shared_commit());
    assert_slot_is_kept(ticket);
    wait_for_tickets(TICKET_WAITING, 1);
    assert_slot_is_kept(ticket);
    ledger_release(ticket, 0);
    assert_int_equal(status_of(waiter), GRANTED);
}

TEST(an_older_copy_does_not_bring_a_released_ticket_back) {
    const char *path = open_new_ledger();
    int ticket = take_slot();
    Bytes older;
    assert_true(file_read(path, &older));
    ledger_release(ticket, 0);
    assert_true(file_write(path, older));
    ledger_release(take_slot(), 0);
    assert_int_equal(count_tickets(TICKET_RUNNING), 0);
}

static int stop_with_the_lock() {
    shared_begin()->board.ticket_count = 0;
    raise(SIGSTOP);
    return shared_commit();
}

TEST(a_stopped_lock_holder_is_left_behind_and_its_change_is_void) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t holder = start_process(stop_with_the_lock);
    status_of(holder);
    assert_slot_is_kept(ticket);
    kill(holder, SIGCONT);
    assert_int_equal(status_of(holder), false);
    ledger_release(ticket, 0);
}

static int ask_after_a_signal() {
    raise(SIGTERM);
    return shared_begin() ? GRANTED : INTERRUPTED;
}

TEST(a_signal_ends_the_wait_for_a_slot_and_for_the_lock) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t waiter = start_waiter();
    kill(waiter, SIGTERM);
    assert_int_equal(status_of(waiter), INTERRUPTED);
    assert_non_null(shared_begin());
    assert_int_equal(status_of(start_process(ask_after_a_signal)), INTERRUPTED);
    assert_true(shared_commit());
    ledger_release(ticket, 0);
}

static int supervise_a_failure() {
    lifeline_supervise();
    pid_t queued = start_waiter();
    ledger_call_off();
    return status_of(queued) == CALLED_OFF && status_of(start_process(ask_for_slot)) == CALLED_OFF;
}

TEST(calling_off_refuses_one_build_and_no_other) {
    open_new_ledger();
    int ticket = take_slot();
    pid_t other = start_waiter();
    assert_int_equal(status_of(start_process(supervise_a_failure)), true);
    ledger_release(ticket, 0);
    assert_int_equal(status_of(other), GRANTED);
}

static int is_held_above() {
    return ledger_is_held_above();
}

TEST(a_process_knows_that_it_runs_on_a_slot) {
    open_new_ledger();
    int ticket = take_slot();
    assert_int_equal(status_of(start_process(is_held_above)), true);
    ledger_release(ticket, 0);
    assert_int_equal(status_of(start_process(is_held_above)), false);
}

static int take_other_lock() {
    return lock_take(path_join(ledger_folder(), "lock"), LOCK_PATIENTLY) >= 0;
}

static int stop_with_other_lock() {
    return take_other_lock() && raise(SIGSTOP) == 0;
}

static int take_other_lock_after_a_signal() {
    return raise(SIGTERM) == 0 && take_other_lock();
}

TEST(other_locks_are_given_up_on_a_signal_or_a_stopped_holder) {
    open_new_ledger();
    pid_t holder = start_process(stop_with_other_lock);
    status_of(holder);
    assert_false(take_other_lock());
    kill(holder, SIGCONT);
    assert_int_equal(status_of(holder), true);
    assert_true(take_other_lock());
    assert_int_equal(status_of(start_process(take_other_lock_after_a_signal)), false);
}

RUN_TESTS(cmocka_unit_test(a_slot_passes_on_at_a_release_and_at_a_death),
          cmocka_unit_test(a_stopped_waiter_is_passed_over_until_it_continues),
          cmocka_unit_test(a_file_cut_or_changed_anywhere_is_made_again),
          cmocka_unit_test(holder_and_waiter_keep_their_places_when_the_folder_is_removed),
          cmocka_unit_test(an_older_copy_does_not_bring_a_released_ticket_back),
          cmocka_unit_test(a_stopped_lock_holder_is_left_behind_and_its_change_is_void),
          cmocka_unit_test(a_signal_ends_the_wait_for_a_slot_and_for_the_lock),
          cmocka_unit_test(calling_off_refuses_one_build_and_no_other),
          cmocka_unit_test(a_process_knows_that_it_runs_on_a_slot),
          cmocka_unit_test(other_locks_are_given_up_on_a_signal_or_a_stopped_holder))
