// Preloaded into every program of a build. In a compiler it starts the helper in that compiler's
// place, before main. So it does not matter how the build found or started the compiler, and no
// path of ours ends up in the build's files.
#include "preload/intercept.h"

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#pragma weak gnu_get_libc_version

static const char *name_of(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

[[gnu::constructor]] static void hand_to_helper(int count, char **arguments) {
    char *helper = getenv(INTERCEPT_HELPER_VARIABLE), *names = getenv(INTERCEPT_NAMES_VARIABLE);
    char *program = (char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    // Only glibc gives a constructor the arguments. In a script they start with the interpreter.
    if (!gnu_get_libc_version || !helper || !names || !program || count < 1 ||
        strcmp(name_of(program), name_of(arguments[0])) != 0 ||
        !is_named_one_of(name_of(program), names))
        return;
    char *words[count + 3];
    words[0] = helper;
    words[1] = "intercepted";
    words[2] = program;
    for (int i = 1; i <= count; i++)
        words[i + 2] = arguments[i];
    execv(helper, words); // NOLINT(clang-analyzer-optin.taint.GenericTaint): the user's own choice
}
