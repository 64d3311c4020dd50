// What is read from the messages of compilers and build tools, and from damaged records.
#include "unit.h"

#include "history/records.h"
#include "job/failure.h"
#include "report/tool_output.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_kill_is_told_from_an_error_that_mentions_one) {
    static const char *const KILLS[] = {
        "g++-12: fatal error: Killed signal terminated program cc1plus\ncompilation terminated.\n",
        "\033[01m\033[Kgcc:\033[m\033[K \033[01;31m\033[Kfatal error: \033[m\033[KKilled signal",
        "clang: error: unable to execute command: Killed\n",
        "collect2: fatal error: ld terminated with signal 9 [Killed]\n",
        "nvcc error   : 'cicc' died due to signal 9 (Kill signal)\n"};
    static const char *const ERRORS[] = {
        "a.c:1:2: error: #error Killed signal terminated program\n",
        "    1 | // gcc: fatal error: Killed signal terminated program\n",
        "a.c: In function 'Killed':\n",
        "a.cu(3): error: identifier Killed is undefined\n",
        "gcc: error: Killed.c: No such file or directory\n",
        "/usr/bin/ld: a.o: undefined reference to `Killed'\n",
        "gcc: internal compiler error: Segmentation fault signal terminated program cc1\n"};
    for (size_t i = 0; i < COUNT_OF(KILLS); i++)
        assert_true(reports_kill(bytes_view(KILLS[i])));
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++)
        assert_false(reports_kill(bytes_view(ERRORS[i])));
}

TEST(a_kill_is_recognised_in_the_users_language) {
    static const char *const REPORTS[][2] = {
        {"de", "gcc: schwerwiegender Fehler: Signal Getötet hat Programm cc1 beendet\n"},
        {"fr", "gcc: erreur fatale: le signal Processus arrêté a mis fin au programme cc1\n"},
        {"ja", "gcc: 致命的エラー: 強制終了 signal terminated program cc1\n"}};
    setenv("LC_ALL", "C.UTF-8", 1);
    for (size_t i = 0; i < COUNT_OF(REPORTS); i++) {
        if (!path_exists(text_format("/usr/share/locale/%s/LC_MESSAGES/libc.mo", REPORTS[i][0])))
            skip(); // the C library's translations are not installed
        // The C library remembers a translation, so each needs a process of its own.
        pid_t pid = fork();
        if (!pid)
            _exit(setenv("LANGUAGE", REPORTS[i][0], 1) || !reports_kill(bytes_view(REPORTS[i][1])));
        int status;
        waitpid(pid, &status, 0);
        assert_int_equal(status, 0);
    }
}

TEST(failures_of_each_build_tool) {
    assert_string_equal(ninja_failure_in("FAILED: a.o "), "a.o ");
    assert_string_equal(ninja_failure_in("\033[31mFAILED: [code=1] \033[0ma.o "), "a.o ");
    assert_null(ninja_failure_in("FAILED: 3 of 5 tests"));
    assert_true(is_failure_of_make("gmake[2]: *** [a.dir/build.make:76: a.o] Fehler 1"));
    assert_false(is_failure_of_make("    3 | // make: *** stop"));
}

static size_t whole_records(const char *path) {
    Words texts = records_read(path);
    size_t count = 0;
    for (size_t i = 0; i < texts.count; i++)
        count += record_parse(texts.items[i]) != nullptr;
    return count;
}

TEST(a_broken_byte_costs_at_most_one_record) {
    const char *path = path_join(scratch_folder(), "records");
    for (int i = 0; i < 3; i++)
        records_append(path, json_pack("{si ss}", "version", 1, "source", "{\"version\":"));
    Bytes whole;
    assert_true(file_read(path, &whole));
    assert_int_equal(whole_records(path), 3);
    for (size_t at = 0; at < whole.size; at++) {
        for (const char *wrong = "\n\xff{";; wrong++) {
            Bytes broken = {text_copy(whole.data, whole.size), whole.size, 0};
            broken.data[at] = *wrong;
            assert_true(file_write(path, broken));
            assert_in_range(whole_records(path), whole.data[at] == '\n' ? 3 : 2, 3);
            if (!*wrong)
                break;
        }
    }
}

RUN_TESTS(cmocka_unit_test(a_kill_is_told_from_an_error_that_mentions_one),
          cmocka_unit_test(a_kill_is_recognised_in_the_users_language),
          cmocka_unit_test(failures_of_each_build_tool),
          cmocka_unit_test(a_broken_byte_costs_at_most_one_record))
