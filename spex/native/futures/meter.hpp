// What each transducer has to do and to hold, for `spex explain --analyze`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace spex {

// A transducer's index. In a larger network, the last ones share the highest account.
using Account = uint16_t;

class Meter {
 public:
  struct Load {
    uint64_t tokens = 0;  // that it was given, or asked about
    int64_t peak_stack_depth = 0, peak_held_bytes = 0;
  };

  explicit Meter(size_t transducers) : loads(transducers), states_(transducers) {}

  void begin_pass();
  void note_work(Account account);
  void note_stack(Account account, int change);
  void note_held(Account account, int64_t change);
  // Peaks count between tokens. `results` is the account of `result_bytes`.
  void take_peaks(Account results, int64_t result_bytes);
  void next_token() { ++token_; }

  std::vector<Load> loads;

 private:
  struct State {
    uint64_t last_token = 0;
    int64_t stack_depth = 0, held_bytes = 0;
    bool has_grown = false;
  };

  std::vector<State> states_;
  std::vector<Account> grown_;  // since the peaks were taken
  uint64_t token_ = 1;
};

}  // namespace spex
