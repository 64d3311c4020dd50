#include "launch/database_step.h"

#include "base/path.h"
#include "host/child.h"

#include <unistd.h>

void database_step_if_due(const Project *project) {
    if (unlink(project_file(project, "database.due")) == 0)
        child_run((Command){.words = WORDS(path_self(), "refresh", (char *)project->build_dir)});
}
