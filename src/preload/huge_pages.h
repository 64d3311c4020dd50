// A compiler spends a sixth of its time in page faults, unless its memory comes in huge pages. Most
// kernels give those only to programs that ask. This setting has glibc ask for malloc's heap, and
// preload/huge_pages.c for the rest.
#pragma once

#define TUNABLES_VARIABLE "GLIBC_TUNABLES"
#define HUGE_PAGES_TUNABLE "glibc.malloc.hugetlb="
#define HUGE_PAGES_SETTING HUGE_PAGES_TUNABLE "1"
