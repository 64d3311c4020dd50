// What the CMake module runs at the end of every configure.
#include "base/file.h"
#include "commands/command.h"
#include "flags/code_settings.h"
#include "pools/generator.h"

#include <stdlib.h>

int command_configure(const Invocation *invocation) {
    Project project = project_open(invocation_operand(invocation));
    Settings settings = settings_load(&project, LOAD_WITH_WARNINGS);
    Plan plan = plan_make(&project, &settings);
    // In this order, so that the launcher goes in front of the step that settles debug flags.
    Bytes script = apply_code_settings(&project, &settings, plan.targets);
    bytes_format(&script, "%s", generate_cmake(&project, &settings, &plan).data);
    if (project_fact(&project, "may_call_nvcc_itself"))
        bytes_format(&script, "message(STATUS \"ForgeParallel: %s\")\n",
                     settings.mode == MODE_STATIC
                         ? "in static mode, nvcc in custom commands (FindCUDA's too) is outside "
                           "the budget and the cache"
                         : "nvcc in custom commands (FindCUDA's too) is outside the budget and the "
                           "cache, unless you build with `forge-parallel build` or put "
                           "\\${ForgeParallel_PREFIX} in front of it");
    file_update(project_file(&project, "plan.cmake"), script);
    return EXIT_SUCCESS;
}
