/* Lets clang tools read code that was written for nvcc. Each nvcc entry of the compile database
 * includes a copy of this file. No build does. */
#pragma clang system_header

/* Thrust, CUB and libcu++ must first see that this is clang, or they use what only nvcc accepts. */
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#define __NVCC__ 1
#endif

/* To clang, these are ordinary lambdas. */
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
