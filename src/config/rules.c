#include "config/rules.h"

#include "base/path.h"

#include <fnmatch.h>
#include <locale.h>

// Each "**/" doubles the patterns to try.
constexpr int MOST_FOLDER_WILDCARDS = 6;
constexpr int LONGEST_PATTERN = 1024;

static const char *next_folder_wildcard(const char *pattern, const char *from) {
    for (const char *at = from; (at = strstr(at, "**/")); at++)
        if (at == pattern || at[-1] == '/')
            return at;
    return nullptr;
}

const char *pattern_fault(const char *pattern) {
    if (strlen(pattern) > LONGEST_PATTERN)
        return text_format("a pattern may have at most %d bytes", LONGEST_PATTERN);
    int count = 0;
    for (const char *at = pattern; (at = next_folder_wildcard(pattern, at)); at++)
        if (++count > MOST_FOLDER_WILDCARDS)
            return text_format("a pattern may hold \"**/\" at most %d times", count - 1);
    return nullptr;
}

// fnmatch lets "*" cross slashes. What it lacks is "**/" standing for no folder at all.
static bool glob_matches(const char *pattern, size_t from, const char *text) {
    const char *wildcard = next_folder_wildcard(pattern, pattern + from);
    if (!wildcard)
        return fnmatch(pattern, text, FNM_NOESCAPE) == 0;
    size_t offset = (size_t)(wildcard - pattern);
    return glob_matches(pattern, offset + 3, text) ||
           glob_matches(text_format("%.*s%s", (int)offset, pattern, wildcard + 3), offset, text);
}

bool pattern_matches(const char *pattern, const char *path) {
    if (strstr(path, pattern))
        return true;
    if (!strpbrk(pattern, "*?["))
        return false;
    if (strpbrk(pattern, "?["))
        setlocale(LC_CTYPE, "C.UTF-8"); // so that they take a whole accented letter
    return (!strchr(pattern, '/') && glob_matches(pattern, 0, path_name(path))) ||
           glob_matches(pattern, 0, path);
}

const Rule *rule_for(const Rules *rules, const char *path) {
    for (size_t i = 0; i < rules->count; i++)
        if (pattern_matches(rules->items[i].match, path))
            return &rules->items[i];
    return nullptr;
}
