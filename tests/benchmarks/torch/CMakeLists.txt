# One small kernel behind <torch/extension.h>, for edit.py. It needs PyTorch.
cmake_minimum_required(VERSION 4.4)
project(extension CUDA)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -c
          "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
  OUTPUT_VARIABLE torch OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_library(extension OBJECT scale.cu)
target_include_directories(
  extension PRIVATE "${torch}/include" "${torch}/include/torch/csrc/api/include"
                    ${Python3_INCLUDE_DIRS})
target_compile_definitions(extension PRIVATE TORCH_EXTENSION_NAME=extension)
target_compile_options(extension PRIVATE -std=c++20 --expt-relaxed-constexpr -Xcompiler=-fPIC)
