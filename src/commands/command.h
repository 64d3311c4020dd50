// The command line: one table of commands drives parsing and --help.
#pragma once

#include "base/json.h"
#include "config/load.h"

typedef struct {
    Words operands;
    json_t *options; // by name, without the dashes; a switch has "", and a list an array
    Words passed_on; // what follows "--"
} Invocation;

// The option's value, or null if it was not given.
const char *invocation_option(const Invocation *invocation, const char *name);
// Exits with a usage error unless it is a number, and not negative.
double invocation_number(const Invocation *invocation, const char *name, double otherwise);
// The first operand, or null.
const char *invocation_operand(const Invocation *invocation);
// The tree that --build names, else the one around the working folder, if any.
Project invocation_project(const Invocation *invocation);

// Returns the exit status.
int command_dispatch(char **arguments);

int command_threads(const Invocation *invocation);
int command_flags(const Invocation *invocation);
int command_pools(const Invocation *invocation);
int command_config(const Invocation *invocation);
int command_explain(const Invocation *invocation);
int command_build(const Invocation *invocation);
int command_run(const Invocation *invocation);
int command_link(const Invocation *invocation);
int command_compdb(const Invocation *invocation);
int command_refresh(const Invocation *invocation);
int command_report(const Invocation *invocation);
int command_probe(const Invocation *invocation);
int command_measure(const Invocation *invocation);
int command_roofline(const Invocation *invocation);
int command_tune(const Invocation *invocation);
int command_cache(const Invocation *invocation);
int command_configure(const Invocation *invocation);
