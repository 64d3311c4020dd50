#include "report/table.h"

#include "base/units.h"

#include <stdarg.h>

// A longer cell pushes the rest of its own row aside, and no other.
constexpr int WIDEST_COLUMN = 30;

char *text_printable(const char *text) {
    char *copy = text_format("%s", text);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\177')
            *at = '?';
    return copy;
}

static const char *as_markdown(const char *text) {
    Bytes escaped = {};
    for (const char *at = text_printable(text); *at; at++)
        bytes_format(&escaped, "%s%c", strchr("\\`*_[]<>|&~$#", *at) ? "\\" : "", *at);
    return bytes_text(escaped);
}

static bool is_set_right(const Table *table, size_t column) {
    return *table->headings.items[column] == '>';
}

// Row 0 is the headings.
static const char *cell_at(const Table *table, size_t row, size_t column) {
    return row ? table->cells.items[(row - 1) * table->headings.count + column]
               : table->headings.items[column] + is_set_right(table, column);
}

static size_t row_count(const Table *table) {
    return 1 + table->cells.count / table->headings.count;
}

Words table_lines(const Table *table) {
    size_t columns = table->headings.count;
    int *widths = arena_alloc(columns * sizeof *widths);
    for (size_t row = 0; row < row_count(table); row++)
        for (size_t column = 0; column < columns; column++)
            widths[column] =
                MAX(widths[column], (int)MIN(strlen(cell_at(table, row, column)), WIDEST_COLUMN));
    Words lines = {};
    for (size_t row = 0; row < row_count(table); row++) {
        Bytes line = {};
        for (size_t column = 0; column < columns; column++)
            bytes_format(&line, "  %*s",
                         is_set_right(table, column) ? widths[column] : -widths[column],
                         cell_at(table, row, column));
        while (line.size && line.data[line.size - 1] == ' ')
            line.data[--line.size] = '\0';
        words_add(&lines, text_printable(bytes_text(line)));
    }
    return lines;
}

static void print_markdown(FILE *stream, const Table *table) {
    for (size_t row = 0; row < row_count(table); row++) {
        for (size_t column = 0; column < table->headings.count; column++)
            fprintf(stream, "| %s ", as_markdown(cell_at(table, row, column)));
        fputs("|\n", stream);
        for (size_t column = 0; !row && column < table->headings.count; column++)
            fputs(is_set_right(table, column) ? "| ---: " : "| --- ", stream);
        fputs(row ? "" : "|\n", stream);
    }
}

void sheet_title(Sheet sheet, const char *title) {
    if (sheet.is_markdown)
        fprintf(sheet.stream, "\n### %s\n\n", as_markdown(title));
    else
        fprintf(sheet.stream, "\n%s\n", text_printable(title));
}

void sheet_table(Sheet sheet, const Table *table) {
    if (!table->cells.count)
        return;
    if (table->title)
        sheet_title(sheet, table->title);
    else
        fputc('\n', sheet.stream);
    if (sheet.is_markdown)
        print_markdown(sheet.stream, table);
    else
        fprintf(sheet.stream, "%s\n", words_join(table_lines(table), "\n"));
}

void sheet_line(Sheet sheet, const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (sheet.is_markdown)
        fprintf(sheet.stream, "- %s\n", as_markdown(line));
    else
        fprintf(sheet.stream, "%s\n", text_printable(line));
}
