#include "remote/order.h"
#include "unit.h"

#include <stdlib.h>

static Bytes output_of_a_step() {
    Bytes text = bytes_view("a line from the site's prolog\n"), beat = beat_line("n7", 5 * MIB);
    Bytes reply = reply_seal(&(Reply){.end = STEP_DONE,
                                      .err = bytes_view("a warning\nforge-beat 1 n9\n"),
                                      .files = {"\0\n\1", 3, 0}});
    bytes_append(&text, beat.data, beat.size);
    bytes_append(&text, reply.data, reply.size);
    return text;
}

TEST(a_reply_counts_only_once_its_last_byte_has_come) {
    Bytes text = output_of_a_step();
    Listener listener = {};
    for (size_t i = 0; i < text.size; i++) {
        assert_false(listener.has_reply);
        listener_take(&listener, (Bytes){text.data + i, 1, 0});
    }
    assert_true(listener.has_reply);
    assert_string_equal(listener.node, "n7");
    assert_int_equal(listener.resident, 5 * MIB);
    assert_true(bytes_equal(listener.reply.files, (Bytes){"\0\n\1", 3, 0}));
}

TEST(no_damaged_byte_changes_a_reply) {
    Bytes text = output_of_a_step();
    for (size_t i = 0; i < text.size; i++) {
        Listener listener = {};
        text.data[i] ^= 4;
        listener_take(&listener, text);
        text.data[i] ^= 4;
        if (listener.has_reply) {
            assert_string_equal(listener.reply.err.data, "a warning\nforge-beat 1 n9\n");
            assert_true(bytes_equal(listener.reply.files, (Bytes){"\0\n\1", 3, 0}));
        }
    }
}

TEST(an_order_keeps_its_words_and_is_refused_if_cut_short) {
    Order opened, order = {.folder = "/a b", .store = "", .words = WORDS("cicc", "", "x\ny\377")};
    Bytes sealed = order_seal(&order);
    assert_true(order_open(sealed, &opened));
    assert_string_equal(words_join(opened.words, "|"), "cicc||x\ny\377");
    while (sealed.size--)
        assert_false(order_open(sealed, &opened));
}

TEST(an_allocation_is_read_as_slurm_writes_it) {
    clearenv();
    setenv("SLURM_JOB_CPUS_PER_NODE", "72(x2),36", 1);
    setenv("SLURM_MEM_PER_CPU", "1024", 1);
    Allocation allocation = allocation_of_this_process();
    assert_int_equal(allocation_slots(&allocation), 0);
    setenv("SLURM_JOB_ID", "12", 1);
    allocation = allocation_of_this_process();
    assert_int_equal(allocation_slots(&allocation), 180);
    assert_int_equal(allocation_node_memory(&allocation, 2), 36 * GIB);
    setenv("SLURMD_NODENAME", "n1", 1);
    setenv("SLURM_STEP_ID", "4294967290", 1); // the shell that salloc starts on a node
    allocation = allocation_of_this_process();
    assert_int_equal(allocation_slots(&allocation), 108);
    assert_false(allocation.is_held);
    setenv("SLURM_JOB_CPUS_PER_NODE", "2(x100000)", 1);
    assert_int_equal(allocation_of_this_process().node_count, MOST_NODES);
}

RUN_TESTS(cmocka_unit_test(a_reply_counts_only_once_its_last_byte_has_come),
          cmocka_unit_test(no_damaged_byte_changes_a_reply),
          cmocka_unit_test(an_order_keeps_its_words_and_is_refused_if_cut_short),
          cmocka_unit_test(an_allocation_is_read_as_slurm_writes_it))
