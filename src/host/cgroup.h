// Finds the control groups that bind this process.
#pragma once

#include "base/text.h"

// The folders of this process's v2 group and of its v1 group for `controller`, and of each
// ancestor that is visible.
Words cgroup_folders(const char *root, const char *controller);
