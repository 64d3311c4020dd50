// A folder that looks like the CUDA toolkit, but whose nvcc is a link to us. Many tools take the
// folder above nvcc's for the toolkit, so a lone link would lead them astray.
#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "commands/command.h"
#include "nvcc/compilers.h"
#include "nvcc/dry_run.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static void make_link(const char *link, const char *target) {
    if (symlink(target, link) != 0)
        fail_errno("make the link", link);
}

static void link_contents(const char *from, const char *to, const char *except) {
    glob_t found = {};
    if (!folder_make(to))
        fail_errno("make", to);
    glob(path_join(quote_for_glob(from), "*"), 0, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!text_equal(path_name(found.gl_pathv[i]), except))
            make_link(path_join(to, path_name(found.gl_pathv[i])), found.gl_pathv[i]);
    globfree(&found);
}

// The nvcc on the PATH may be a script, so it is asked where it is.
static const char *toolkit_of(const char *nvcc) {
    Outcome listing = dry_run_ask(WORDS((char *)nvcc), WORDS("-E", "probe.cu"), nullptr);
    const char *here = fact_in(dry_run_read(bytes_text(listing.err)).variables, "_HERE_");
    if (!here)
        fail(EXIT_FAILURE, "%s does not say where its toolkit is:\n%s", nvcc,
             bytes_text(listing.err));
    return path_parent(path_absolute(here, nullptr));
}

int command_link(const Invocation *invocation) {
    const char *folder = path_absolute(invocation_operand(invocation), nullptr),
               *given = invocation_option(invocation, "nvcc");
    const char *nvcc = find_real_compiler(given ? given : "nvcc");
    if (!nvcc)
        fail(EXIT_USAGE, "%s was not found; name the compiler with --nvcc", given ? given : "nvcc");
    const char *toolkit = toolkit_of(nvcc), *programs = path_join(folder, "bin");
    if (rmdir(folder) != 0 && errno != ENOENT)
        fail(EXIT_USAGE, "%s must be a new or empty folder (%s)", folder, strerror(errno));
    link_contents(toolkit, folder, "bin");
    link_contents(path_join(toolkit, "bin"), programs, "nvcc");
    make_link(path_join(programs, REAL_NVCC_LINK), path_absolute(nvcc, nullptr));
    make_link(path_join(programs, "nvcc"), path_of_helper());
    // CMake prefers an nvcc beside the C++ compiler to the one on the PATH.
    printf("export CUDA_HOME=%s CUDACXX=%s PATH=%s:\"$PATH\"\n", words_quote(WORDS((char *)folder)),
           words_quote(WORDS(path_join(programs, "nvcc"))), words_quote(WORDS((char *)programs)));
    return EXIT_SUCCESS;
}
