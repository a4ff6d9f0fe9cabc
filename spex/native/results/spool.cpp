#include "results/spool.hpp"

namespace spex {

void Spool::spill() {
  if (tail.size() == 0) return;
  if (!file_) file_.emplace();
  for (size_t done = 0; done < tail.size();) {
    done += file_->write(tail.view().substr(done), spilled_ + done);
  }
  spilled_ = end();
  tail.truncate(0);
}

std::string_view Spool::read_file(uint64_t begin, uint64_t end) {
  if (begin < cached_at_ || begin >= cached_at_ + cached_.size()) {
    cached_.resize(std::min(kPieceBytes, spilled_ - begin));
    cached_at_ = UINT64_MAX;  // until the read has succeeded
    cached_.resize(file_->read(cached_.data(), cached_.size(), begin));
    cached_at_ = begin;
  }
  return std::string_view(cached_).substr(begin - cached_at_, end - begin);
}

void Spool::close_file() {
  file_.reset();
  spilled_ = 0;
  cached_.clear();
}

}  // namespace spex
