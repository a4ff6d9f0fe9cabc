#include "futures/meter.hpp"

#include <algorithm>
#include <utility>

namespace spex {

void Meter::begin_pass() { std::fill(loads.begin(), loads.end(), Load{}); }

void Meter::note_work(Account account) {
  loads[account].tokens += std::exchange(states_[account].last_token, token_) != token_;
}

void Meter::note_stack(Account account, int change) {
  int64_t& peak = loads[account].peak_stack_depth;
  peak = std::max(peak, states_[account].stack_depth += change);
}

void Meter::note_held(Account account, int64_t change) {
  State& state = states_[account];
  state.held_bytes += change;
  if (change > 0 && !std::exchange(state.has_grown, true)) grown_.push_back(account);
}

void Meter::take_peaks(Account results, int64_t result_bytes) {
  const auto take = [&](Account account, int64_t more) {
    int64_t& peak = loads[account].peak_held_bytes;
    peak = std::max(peak, states_[account].held_bytes + more);
    states_[account].has_grown = false;
  };
  for (const Account account : grown_) take(account, 0);
  grown_.clear();
  take(results, result_bytes);
}

}  // namespace spex
