// Tables and lines of text, for a terminal or as Markdown. Names in them stay text in both.
#pragma once

#include "base/text.h"

typedef struct {
    FILE *stream;
    bool is_markdown;
} Sheet;

typedef struct {
    const char *title; // or null
    Words headings;    // one that starts with '>' is of a column that is set to the right
    Words cells;       // row by row
} Table;

#define TABLE_ROW(table, ...) words_add_all(&(table)->cells, WORDS(__VA_ARGS__).items)

// The headings and then each row, in columns.
Words table_lines(const Table *table);
// Prints nothing if there are no rows.
void sheet_table(Sheet sheet, const Table *table);
void sheet_title(Sheet sheet, const char *title);
// In Markdown, an item of a list.
PRINTF_LIKE(2) void sheet_line(Sheet sheet, const char *format, ...);
// With '?' for what would be a command to a terminal.
char *text_printable(const char *text);
