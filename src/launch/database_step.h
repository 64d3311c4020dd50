// The compile database is converted by a custom command. In a build folder where CMake allows
// none, the configure leaves a mark, and the first compile that finds it does the work.
#pragma once

#include "config/project.h"

void database_step_if_due(const Project *project);
