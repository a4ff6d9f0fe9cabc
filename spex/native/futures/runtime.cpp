#include "futures/runtime.hpp"

#include "futures/futures.hpp"

namespace spex {

namespace {
constexpr size_t kBlockBytes = 8192;
constexpr size_t kLargeHeader = 16;
constexpr int kDeepestRecursion = 32;

int64_t size_of_large(const Object& object) {
  size_t size;
  std::memcpy(&size, reinterpret_cast<const char*>(&object) - kLargeHeader, sizeof size);
  return size;
}
}  // namespace

Runtime::~Runtime() { abandon(); }

void* Runtime::carve(uint8_t size_class) {
  const size_t size = size_class * kGrain;
  char* const block = blocks_.emplace_back(new char[kBlockBytes]).get();
  for (size_t index = kBlockBytes / size; index-- > 0;) {
    *reinterpret_cast<void**>(block + index * size) = free_[size_class];
    free_[size_class] = block + index * size;
  }
  return block;
}

void* Runtime::allocate_large(size_t size) {
  char* const memory = static_cast<char*>(::operator new(kLargeHeader + size));
  std::memcpy(memory, &size, sizeof size);
  hold(account, size);
  return memory + kLargeHeader;
}

void Runtime::transfer(Object& object, Account keeper) {
  const int64_t size = object.size_class ? object.size_class * kGrain : size_of_large(object);
  hold(std::exchange(object.account, keeper), -size);
  hold(keeper, size);
}

// A chain of futures can be as long as the document, so it must not be freed by recursion alone.
void Runtime::destroy(Object* object) {
  if (destructors_running_ == kDeepestRecursion) return to_destroy_.push_back(object);
  ++destructors_running_;
  for (;;) {
    const uint8_t size_class = object->size_class;
    const Account owner = object->account;
    const int64_t large_size = size_class ? 0 : size_of_large(*object);
    object->~Object();
    if (size_class) {
      deallocate(object, size_class, owner);
    } else {
      hold(owner, -large_size);
      ::operator delete(reinterpret_cast<char*>(object) - kLargeHeader);
    }
    if (to_destroy_.empty() || destructors_running_ > 1) break;
    object = to_destroy_.back();
    to_destroy_.pop_back();
  }
  --destructors_running_;
}

void Runtime::announce(Future* future, bool settled) {
  agenda_.emplace_back(future, settled);
  future->retain();
}

void Runtime::work_off_agenda() {
  // First in, first out: a set's members must reach a listener before its completion does.
  for (size_t next = 0; next < agenda_.size(); ++next) {
    const auto [future, settled] = agenda_[next];
    settled ? future->tell_listeners() : future->announce_progress();
    agenda_[next].first = nullptr;
    future->release();
  }
  agenda_.clear();
}

void Runtime::pin(Listener* listener, size_t* slot) {
  if (*slot) return;
  pinned_.emplace_back(listener, slot);
  listener->retain();
  *slot = pinned_.size();
}

void Runtime::unpin(size_t* slot) {
  if (!*slot) return;
  Listener* const listener = pinned_[*slot - 1].first;
  pinned_[*slot - 1] = pinned_.back();
  *pinned_.back().second = *slot;
  pinned_.pop_back();
  *slot = 0;
  listener->release();
}

void Runtime::abandon() {
  while (!pinned_.empty() || !agenda_.empty()) {
    if (!pinned_.empty()) {
      unpin(pinned_.back().second);
    } else {
      Future* const future = agenda_.back().first;
      agenda_.pop_back();
      if (future) future->release();
    }
  }
}

}  // namespace spex
