# Puts the step that settles debug flags in front of nvcc. Only the real command shows them all.
function(_forge_parallel_limit_debug target limit)
  _forge_parallel_find_helper(helper)
  get_property(own TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER "${helper}" limit-debug ${limit}
                                         ${own})
endfunction()
