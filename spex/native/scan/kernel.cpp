#include "scan/kernel.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "system.hpp"

namespace spex {

const std::vector<Kernel>& available_kernels() {
  // The list is never freed, since a daemon thread may still scan while the process exits.
  static const std::vector<Kernel>& kernels = *new std::vector<Kernel>([] {
    std::vector<Kernel> found;
#if defined(SPEX_X86_64)
    if (has_avx2()) found.push_back(kAvx2Kernel);
#elif defined(SPEX_ARM64)
    found.push_back(kNeonKernel);
#endif
    found.push_back(kPortableKernel);
    return found;
  }());
  return kernels;
}

const Kernel& kernel_named(std::string_view name) {
  std::string names;
  for (const Kernel& kernel : available_kernels()) {
    if (kernel.name == name) return kernel;
    names.append(names.empty() ? "" : " or ").append(kernel.name);
  }
  throw std::invalid_argument("this machine has no kernel '" + std::string(name) +
                              "'; SPEX_KERNEL may be " + names);
}

const Kernel& default_kernel() {
  static const Kernel& kernel = []() -> const Kernel& {
    const char* forced = std::getenv("SPEX_KERNEL");
    return forced && *forced ? kernel_named(forced) : available_kernels().front();
  }();
  return kernel;
}

}  // namespace spex
