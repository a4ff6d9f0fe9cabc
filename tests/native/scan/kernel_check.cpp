// Runs the comparisons of the scanner's fuzz target without libFuzzer, so that they can run in an
// emulator: on each file that is named, on changed copies of it, and on odd UTF-8.
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <string>

#include "scan/kernel.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace {

size_t checked = 0;

void check(const std::string& input) {
  LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  ++checked;
}

void check_with_changes(const std::string& original) {
  std::mt19937 random(1);
  check(original);
  for (int round = 0; round < 300; ++round) {
    std::string changed = original;
    changed.insert(1, random() % spex::kBlockBytes, ' ');
    changed[random() % changed.size()] = static_cast<char>(random());
    check(changed);
  }
}

// Each leading byte with each high nibble after it, across the end of a block.
void check_sequences() {
  for (int first = 0; first < 256; ++first) {
    for (int second = 0x0F; second < 256; second += 16) {
      const std::string pair = {static_cast<char>(first), static_cast<char>(second)};
      const std::string rest(first >= 0xF0 ? 2 : first >= 0xE0, '\xBF');
      check("@<a>" + std::string(57 + first % 4, 'x') + pair + rest + "</a>");
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    std::ifstream file(arguments[i], std::ios::binary);
    check_with_changes({std::istreambuf_iterator<char>(file), {}});
  }
  check_sequences();
  for (const spex::Kernel& kernel : spex::available_kernels()) std::cout << kernel.name << " ";
  std::cout << "agree on " << checked << " inputs\n";
}
