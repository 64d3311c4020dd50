// This program as nvcc sees it under the name of cicc, ptxas, cudafe++, fatbinary or the host
// compiler. Each runs the real tool, or reuses its result, inside the budget.
#pragma once

// Returns only if this process was not started as a stand-in.
void stand_in_run_if_called(char **arguments);
