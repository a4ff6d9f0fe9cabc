// Growing bytes with a cheap append: no terminator, and short pieces are copied without a call.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

namespace spex {

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  ~Buffer() { std::free(data_); }

  size_t size() const { return size_; }
  char* data() { return data_; }
  std::string_view view() const { return {data_, size_}; }

  // Makes room at the end, and returns it.
  char* extend(size_t size) {
    if (size > capacity_ - size_) [[unlikely]] {
      reallocate(std::max({size_ + size, 2 * capacity_, size_t(256)}));
    }
    size_ += size;
    return data_ + size_ - size;
  }
  void append(char byte) { *extend(1) = byte; }
  void append(std::string_view piece) {
    const size_t size = piece.size();
    const char* const from = piece.data();
    char* const to = extend(size);
    if (size > 16) {
      std::memcpy(to, from, size);
    } else if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
  }

  void truncate(size_t size) {
    size_ = size;
    if (capacity_ > kKeptCapacity && size < capacity_ / 4) [[unlikely]] {
      reallocate(std::max(2 * size, kKeptCapacity));
    }
  }
  void drop_front(size_t count) {
    if (count < size_) std::memmove(data_, data_ + count, size_ - count);
    truncate(size_ - count);
  }

 private:
  static constexpr size_t kKeptCapacity = 8 << 20;

  [[gnu::noinline]] void reallocate(size_t capacity) {
    void* const data = std::realloc(data_, capacity);
    if (!data) throw std::bad_alloc();
    data_ = static_cast<char*>(data);
    capacity_ = capacity;
  }

  char* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace spex
