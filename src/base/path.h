// Path arithmetic, and searches for files and programs.
#pragma once

char *path_join(const char *folder, const char *name);
const char *path_name(const char *path);
char *path_parent(const char *path);
// Without "." or ".." parts. A null `base` is the working folder.
char *path_absolute(const char *path, const char *base);
// With a leading "~" or "~user" replaced by that home folder, as a shell would.
const char *path_expand_home(const char *path);
// Both paths are absolute. The result starts with ".." if `path` is outside `base`.
char *path_relative(const char *path, const char *base);
// As path_relative for any path, also where one of the two was reached through a link.
char *path_within(const char *path, const char *base);
// With its last ".suffix" replaced, or this one added.
char *path_with_suffix(const char *path, const char *suffix);
bool path_exists(const char *path);
// The nearest folder, from absolute `start` upwards, that holds `name`; or null.
char *path_find_upwards(const char *start, const char *name);
// The program that a shell would run with this search path; or null.
char *path_find_program(const char *name, const char *search_path);
// This executable, for as long as this process lives, even once an upgrade has replaced its file.
char *path_self();
// Its file, for what may outlive this process.
char *path_of_helper();
