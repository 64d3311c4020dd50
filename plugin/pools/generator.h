// Writes a plan as the CMake commands that carry it out.
#pragma once

#include "pools/plan.h"

Bytes generate_cmake(const Project *project, const Settings *settings, const Plan *plan);
