// What the CMake module runs at the end of every configure.
#include "base/file.h"
#include "commands/command.h"
#include "pools/generator.h"

#include <stdlib.h>

int command_configure(const Invocation *invocation) {
    Project project = project_open(invocation_operand(invocation));
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    Plan plan = plan_make(&project, &settings);
    file_update(project_file(&project, "plan.cmake"), generate_cmake(&project, &settings, &plan));
    return EXIT_SUCCESS;
}
