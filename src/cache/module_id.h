// nvcc names a file's private symbols after its module id: a hash of the source's path, and its
// first external symbol. A file with none gets the process id instead, and so new names every time.
#pragma once

#include "job/job.h"

// Gives the stage that makes the id a seed in place of the process id, and under cache.base_dir a
// path that is the same in every checkout.
Words module_id_steady(const Job *job, Words command);
// After that stage: notes whether the object could clash with the same one from another folder.
void module_id_note(Job *job, Words command);
