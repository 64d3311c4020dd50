// Runs an order as a job step, with srun.
#pragma once

#include "job/admit.h"
#include "remote/order.h"

// A sealed order, kept in a file so that the step's owner need not hold it. -1 if that fails.
int slurm_hold_order(const Order *order);
// Closes `order`. Never waits for good. Any end but STEP_DONE leaves its reason in the step's run.
// After a loss, its grant names the node that Slurm chose, if that is known.
StepEnd slurm_run_step(Step *step, int order, Reply *reply);

// This process's environment, as the stage would see it without our trace and temporary folder.
Words slurm_stage_environment();
