// GNU make's jobserver, as a client. A job's first stage runs on the job's own implicit token;
// each further stage that runs beside it takes one from make.
#pragma once

constexpr int NO_TOKEN = -1;

// Waits until this stage may run, or for an interruption. Does nothing outside a jobserver.
// `job_folder` holds the lock that stands for the implicit token. A token from make is stored in
// `*token`, where the job's launcher can find it if this process is killed.
void jobserver_take(const char *job_folder, int *token);
void jobserver_give_back(int *token);
