// What a Slurm step runs: one stage, from the order on its standard input. See remote/order.h.
#pragma once

[[noreturn]] void node_run_step();
