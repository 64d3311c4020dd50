// Has every compiler that a build starts, by whatever path, handed to this helper. See
// preload/intercept.c.
#pragma once

// For all that this process starts. Each of `names` is followed by a space. The library is kept in
// `folder`, for the sake of any server that outlives the build.
void interception_start(const char *folder, const char *names);
// Changes the names alone.
void interception_narrow(const char *names);
// Puts the environment back as the user had it. Harmless if nothing is intercepted.
void interception_leave();
// Whether the program can load the library, which a static one or a script cannot.
bool can_be_intercepted(const char *path);
