#include "results/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace spex {

namespace {

[[noreturn]] void fail(const char* action, const std::string& folder) {
  throw SpillError(errno ? errno : EIO, std::generic_category(),
                   std::string("cannot ") + action + " a temporary file for waiting results in " +
                       folder + " (TMPDIR names another folder)");
}

}  // namespace

void Spool::spill() {
  if (tail.size() == 0) return;
  if (file_ < 0) {
    const char* const chosen = std::getenv("TMPDIR");
    folder_ = chosen && *chosen ? chosen : "/tmp";
    std::string path = folder_ + "/spex-XXXXXX";
    file_ = mkostemp(path.data(), O_CLOEXEC);
    if (file_ < 0) fail("create", folder_);
    unlink(path.c_str());  // Without a name it cannot be left behind.
  }
  for (size_t done = 0; done < tail.size();) {
    const ssize_t count = pwrite(file_, tail.data() + done, tail.size() - done, spilled_ + done);
    if (count < 0 && errno != EINTR) fail("write", folder_);
    done += std::max<ssize_t>(count, 0);
  }
  spilled_ = end();
  tail.truncate(0);
}

std::string_view Spool::read_file(uint64_t begin, uint64_t end) {
  while (begin < cached_at_ || begin >= cached_at_ + cached_.size()) {
    cached_.resize(std::min(kPieceBytes, spilled_ - begin));
    cached_at_ = begin;
    errno = 0;
    const ssize_t count = pread(file_, cached_.data(), cached_.size(), begin);
    cached_.resize(std::max<ssize_t>(count, 0));
    if (count <= 0 && errno != EINTR) fail("read", folder_);
  }
  return std::string_view(cached_).substr(begin - cached_at_, end - begin);
}

void Spool::close_file() {
  close(file_);
  file_ = -1;
  spilled_ = 0;
  cached_.clear();
}

}  // namespace spex
