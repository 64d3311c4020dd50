// The report for reading: on a terminal, or as Markdown.
#pragma once

#include "report/analysis.h"
#include "report/table.h"

void overview_print(Sheet sheet, const Report *report);
