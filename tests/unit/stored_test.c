// The history and the cache's store, whole and damaged.
#include "unit.h"

#include "cache/store_size.h"
#include "history/history.h"

#include <glob.h>
#include <unistd.h>

static char *only_file(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, nullptr, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    char *path = text_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void save_peak(HistoryKey key, uint64_t peak) {
    History history = {};
    history_update(
        &history,
        (Estimate){
            .kind = STAGE_CICC, .arch = "80", .seconds = 2.5, .peak = peak, .is_current = true});
    history_save(key, &history);
}

static Estimate load_estimate(HistoryKey key, const char *arch) {
    History history;
    history_load(key, &history);
    return history_estimate(&history, STAGE_CICC, arch);
}

TEST(other_flags_or_architectures_give_only_a_lower_bound) {
    HistoryKey key = {{scratch_folder(), "project", nullptr}, "é \"a\".cu", "a.o", "flags"};
    save_peak(key, GIB);
    assert_true(load_estimate(key, "80").is_current);
    assert_false(load_estimate(key, "90").is_current);
    assert_int_equal(load_estimate(key, "90").peak, GIB);
    key.flags = "other";
    assert_false(load_estimate(key, "80").is_current);
    key.object = "b.o";
    assert_int_equal(load_estimate(key, "80").peak, 0);
}

TEST(history_cut_at_any_length_gives_an_earlier_record) {
    HistoryKey key = {{scratch_folder(), "project", nullptr}, "a.cu", "a.o", "flags"};
    save_peak(key, GIB);
    char *path = only_file(path_join(key.place.cache_dir, "history/*"));
    size_t first_size = file_size(path);
    save_peak(key, 2 * GIB);
    const char *whole = file_text(path);
    for (size_t size = 0; size < strlen(whole); size++) {
        assert_true(file_write(path, bytes_view(text_copy(whole, size))));
        assert_int_equal(load_estimate(key, "80").peak, size < first_size ? 0 : GIB);
        save_peak(key, 3 * GIB);
        assert_int_equal(load_estimate(key, "80").peak, 3 * GIB);
    }
}

TEST(history_is_bounded) {
    HistoryKey key = {{scratch_folder(), "project", nullptr}, "a.cu", "a.o", "flags"};
    for (int i = 0; i < 12000; i++) {
        key.object = text_format("%d.o", i);
        save_peak(key, GIB);
    }
    assert_true(file_size(only_file(path_join(key.place.cache_dir, "history/*"))) <= 384 << 10);
    assert_int_equal(load_estimate(key, "80").peak, GIB);
}

TEST(history_format_1_opens) {
    HistoryKey key = {{scratch_folder(), "project", nullptr}, "a.cu", "a.o", "f"};
    key.place.released_dir = key.place.cache_dir;
    write_text(key.place.cache_dir, "history/80.jsonl",
               "{\"version\":1,\"source\":\"a.cu\",\"object\":\"a.o\",\"flags\":\"f\","
               "\"stages\":[[\"cicc\",\"80\",2.5,1024,true]]}");
    assert_int_equal(load_estimate(key, "80").peak, GIB);
}

TEST(a_damaged_entry_is_a_miss) {
    Store store = store_at(scratch_folder(), GIB);
    Entry entry = {{bytes_view("first part"), {}, bytes_view("third")}, 1.5}, loaded;
    assert_true(store_put(store, (Hash){1, 2}, &entry));
    assert_true(store_get(store, (Hash){1, 2}, &loaded));
    assert_string_equal(loaded.parts[2].data, "third");
    char *path = only_file(path_join(store.folder, "?\?/*"));
    Bytes whole;
    assert_true(file_read(path, &whole));
    for (size_t at = 0; at < whole.size; at++) {
        assert_true(file_write(path, (Bytes){whole.data, at, 0}));
        assert_false(store_get(store, (Hash){1, 2}, &loaded));
        whole.data[at] ^= 1;
        assert_true(file_write(path, whole));
        assert_false(store_get(store, (Hash){1, 2}, &loaded));
        whole.data[at] ^= 1;
    }
}

TEST(the_store_stays_in_its_size_and_keeps_what_is_used) {
    Store store = store_at(path_join(scratch_folder(), "odd [name]*"), 40 << 12);
    Entry entry = {{bytes_view("contents")}, 0}, loaded;
    for (uint64_t i = 0; i < 150; i++) {
        assert_true(store_put(store, (Hash){i, 0}, &entry));
        assert_true(store_get(store, (Hash){0, 0}, &loaded));
        assert_in_range(store_usage(store).bytes, 1, store.max_size);
        usleep(1000); // file times are coarse
    }
    assert_false(store_get(store, (Hash){1, 0}, &loaded));
}

RUN_TESTS(cmocka_unit_test(other_flags_or_architectures_give_only_a_lower_bound),
          cmocka_unit_test(history_cut_at_any_length_gives_an_earlier_record),
          cmocka_unit_test(history_is_bounded), cmocka_unit_test(history_format_1_opens),
          cmocka_unit_test(a_damaged_entry_is_a_miss),
          cmocka_unit_test(the_store_stays_in_its_size_and_keeps_what_is_used))
