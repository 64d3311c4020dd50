# In site-packages, which scikit-build-core searches even if the environment is not on the PATH.
include("${CMAKE_CURRENT_LIST_DIR}/../../../../share/ForgeParallel/cmake/ForgeParallelConfig.cmake")
