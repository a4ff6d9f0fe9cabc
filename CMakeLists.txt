cmake_minimum_required(VERSION 3.18)
project(spex LANGUAGES NONE)

option(SPEX_REQUIRE_NATIVE "Fail if the native engine cannot be built" OFF)
option(SPEX_WERROR "Treat compiler warnings as errors" OFF)
set(SPEX_SANITIZE "" CACHE STRING "Sanitizers: address,undefined or thread")

# A missing tool leaves spex with its Python engine and a note that says why. So does a build that
# fails, through an override in pyproject.toml.
macro(install_without_native_engine reason)
  if(SPEX_REQUIRE_NATIVE)
    message(FATAL_ERROR "The native engine cannot be built: ${reason}")
  endif()
  message(WARNING "Installing without the native engine: ${reason}")
  file(WRITE "${CMAKE_BINARY_DIR}/unavailable.txt" "${reason}\n")
  install(FILES "${CMAKE_BINARY_DIR}/unavailable.txt" DESTINATION spex/native)
  return()
endmacro()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)  # so that the next build looks again
  install_without_native_engine("no working C++ compiler was found when spex was installed")
endif()
enable_language(CXX)

set(CMAKE_CXX_STANDARD 20)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #include <bit>
  #include <span>
  template <class T> concept Sized = requires(T t) { t.size(); };
  int main() { return std::countr_zero(1u) + !Sized<std::span<int>>; }" SPEX_HAS_CXX20)
if(NOT SPEX_HAS_CXX20)
  unset(SPEX_HAS_CXX20 CACHE)
  install_without_native_engine("the compiler found when spex was installed lacks C++20")
endif()
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  install_without_native_engine("Python's header files were missing when spex was installed")
endif()
find_package(nanobind CONFIG REQUIRED)

if(CMAKE_CXX_FLAGS MATCHES "-g")
  set(keep_symbols NOSTRIP)  # for a profiler
endif()
if(SPEX_SANITIZE)
  # Set for the whole directory, so that nanobind's own library is checked too.
  add_compile_options(-fsanitize=${SPEX_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
  if(NOT SPEX_SANITIZE STREQUAL "thread")  # whose few tests do not repay optimising
    add_compile_options(-O1)
  endif()
  add_link_options(-fsanitize=${SPEX_SANITIZE})
  set(keep_symbols NOSTRIP)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS spex/native/*.cpp)
# NOMINSIZE keeps the -O3 of a release build, which nanobind would replace with -Os.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${keep_symbols} ${sources})
target_include_directories(_core PRIVATE spex/native)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)  # A compiler cache cannot use them.
  target_precompile_headers(_core PRIVATE <algorithm> <any> <bit> <charconv> <cmath> <cstring> <deque>
                            <functional> <map> <memory> <mutex> <optional> <ranges> <set> <span>
                            <string> <unordered_map> <unordered_set> <variant> <vector>)
endif()
if(WIN32)
  target_compile_definitions(_core PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
endif()
# XPath's arithmetic rounds after every operation, so a fused multiply-add would change answers.
if(MSVC)
  # The two warnings are of GCC's attributes and pragmas, which are only hints.
  target_compile_options(_core PRIVATE /fp:precise /utf-8 /wd5030 /wd4068)
else()
  target_compile_options(_core PRIVATE -Wall -Wextra -ffp-contract=off
                         $<$<BOOL:${SPEX_WERROR}>:-Werror>)
  # Packing the kernels' marks into vectors takes more instructions than storing each.
  file(GLOB kernels spex/native/scan/kernels/*.cpp)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
endif()
if(MINGW)
  target_link_options(_core PRIVATE -static)  # Python does not look for MinGW's DLLs.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC keeps AVX vectors on the stack, which it cannot align for them on Windows.
    target_compile_options(_core PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
endif()
install(TARGETS _core LIBRARY DESTINATION spex/native)
