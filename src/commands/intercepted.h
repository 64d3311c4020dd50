#pragma once

// `arguments` are the command that the library in preload/intercept.c has taken the place of.
[[noreturn]] void run_intercepted(char **arguments);
