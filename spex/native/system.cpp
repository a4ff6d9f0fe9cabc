#include "system.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <vector>

#if defined(_WIN32)
#include <windows.h>

#include <atomic>
#else
#include <fcntl.h>
#include <unistd.h>
#endif

namespace spex {

namespace {

// The locale chooses strtod's decimal point, so 1.5e3 is given to it as 15e2.
std::optional<double> parse_with_strtod(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_not_of("0123456789.")));
  text.remove_prefix(digits.size());
  int64_t exponent = 0;
  if (!text.empty()) {
    if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
    const bool is_negative = text.substr(1, 1) == "-";
    text.remove_prefix(is_negative || text.substr(1, 1) == "+" ? 2 : 1);
    if (text.empty() || text.find_first_not_of("0123456789") != text.npos) return std::nullopt;
    const int64_t beyond_range = digits.size() + 400;
    for (const char digit : text) exponent = std::min(exponent * 10 + (digit - '0'), beyond_range);
    if (is_negative) exponent = -exponent;
  }
  if (const size_t point = digits.find('.'); point != digits.npos) {
    exponent -= digits.erase(point, 1).size() - point;
  }
  if (digits.find('.') != digits.npos) return std::nullopt;
  return std::strtod((digits + 'e' + std::to_string(exponent)).c_str(), nullptr);
}

}  // namespace

std::optional<double> parse_double(std::string_view text) {
#if defined(__cpp_lib_to_chars)  // which libc++ lacks
  double number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return number;
#endif
  return parse_with_strtod(text);
}

size_t find_in_linear_time(std::string_view text, std::string_view part) {
#if defined(__GLIBC__)
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  return found ? static_cast<const char*>(found) - text.data() : text.npos;
#else  // Knuth, Morris and Pratt
  std::vector<size_t> borders(part.size() + 1);
  const auto extend = [&](size_t matched, char next) {
    while (matched && part[matched] != next) matched = borders[matched];
    return matched + (part[matched] == next);
  };
  for (size_t at = 1; at < part.size(); ++at) borders[at + 1] = extend(borders[at], part[at]);
  size_t at = 0, matched = 0;
  while (matched < part.size() && at < text.size()) matched = extend(matched, text[at++]);
  return matched == part.size() ? at - matched : text.npos;
#endif
}

void TemporaryFile::fail(const char* action, std::error_code error) const {
  throw SpillError(std::string("cannot ") + action + " a temporary file for waiting results in " +
                   folder_ + " (TMPDIR names another folder): " + error.message());
}

#if defined(_WIN32)

namespace {

constexpr size_t kMostBytesAtOnce = 1 << 30;

std::error_code last_error() { return {int(GetLastError()), std::system_category()}; }

OVERLAPPED place_of(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = DWORD(offset);
  place.OffsetHigh = DWORD(offset >> 32);
  return place;
}

}  // namespace

TemporaryFile::TemporaryFile() {
  constexpr DWORD kLongestPath = 1 << 15;
  std::wstring folder(kLongestPath, 0);
  const DWORD size = GetEnvironmentVariableW(L"TMPDIR", folder.data(), kLongestPath);
  folder.resize(size ? size : GetTempPathW(kLongestPath, folder.data()));
  folder_.resize(3 * folder.size());
  folder_.resize(WideCharToMultiByte(CP_UTF8, 0, folder.data(), int(folder.size()), folder_.data(),
                                     int(folder_.size()), nullptr, nullptr));
  folder += L"\\spex-" + std::to_wstring(GetCurrentProcessId()) + L"-";
  static std::atomic<uint64_t> count;
  HANDLE file;
  do {
    file = CreateFileW((folder + std::to_wstring(++count)).c_str(), GENERIC_READ | GENERIC_WRITE, 0,
                       nullptr, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  } while (file == INVALID_HANDLE_VALUE && GetLastError() == ERROR_FILE_EXISTS);
  if (file == INVALID_HANDLE_VALUE) fail("create", last_error());
  handle_ = intptr_t(file);
}

TemporaryFile::~TemporaryFile() { CloseHandle(HANDLE(handle_)); }

size_t TemporaryFile::write(std::string_view bytes, uint64_t offset) {
  OVERLAPPED place = place_of(offset);
  DWORD count = DWORD(std::min(bytes.size(), kMostBytesAtOnce));
  if (!WriteFile(HANDLE(handle_), bytes.data(), count, &count, &place)) fail("write", last_error());
  return count;
}

size_t TemporaryFile::read(char* bytes, size_t size, uint64_t offset) {
  OVERLAPPED place = place_of(offset);
  DWORD count = DWORD(std::min(size, kMostBytesAtOnce));
  if (!ReadFile(HANDLE(handle_), bytes, count, &count, &place)) fail("read", last_error());
  return count;
}

#else

namespace {

std::error_code last_error() { return {errno ? errno : EIO, std::generic_category()}; }

}  // namespace

TemporaryFile::TemporaryFile() {
  const char* const chosen = std::getenv("TMPDIR");
  folder_ = chosen && *chosen ? chosen : "/tmp";
  std::string path = folder_ + "/spex-XXXXXX";
  handle_ = mkostemp(path.data(), O_CLOEXEC);
  if (handle_ < 0) fail("create", last_error());
  unlink(path.c_str());
}

TemporaryFile::~TemporaryFile() { close(handle_); }

size_t TemporaryFile::write(std::string_view bytes, uint64_t offset) {
  do {
    errno = 0;
    const ssize_t count = pwrite(handle_, bytes.data(), bytes.size(), offset);
    if (count > 0) return count;
  } while (errno == EINTR);
  fail("write", last_error());
}

size_t TemporaryFile::read(char* bytes, size_t size, uint64_t offset) {
  do {
    errno = 0;
    if (const ssize_t count = pread(handle_, bytes, size, offset); count > 0) return count;
  } while (errno == EINTR);
  fail("read", last_error());
}

#endif

}  // namespace spex
