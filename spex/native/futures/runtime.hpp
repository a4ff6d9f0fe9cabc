// Reference-counted objects from a pool, and the 8-byte values that point at them.
//
// A run owns one Runtime and is used by one thread at a time, so counts are not atomic.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "futures/meter.hpp"

namespace spex {

class Runtime;
class Future;
class Listener;

class Object {
 public:
  enum class Type : uint8_t {
    kOther,
    kEntry,
    kMembers,
    kTail,
    kJunction,
    kNegation,
    kTerm,
    kBag,
    kCount,  // A count, a maximum and a minimum have a bound.
    kMax,
    kMin,
  };

  explicit inline Object(Runtime& runtime, Type type = Type::kOther);
  Object(const Object&) = delete;
  virtual ~Object() = default;

  void retain() { ++references; }
  inline void release();
  // Counts a change in the memory that the object owns outside the pool.
  inline void hold(int64_t change);

  Runtime& runtime;
  uint32_t references = 0;
  const Type type;
  uint8_t size_class = 0;
  Account account;  // of the transducer that made it, or that keeps it
};

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <class Derived>
  Ref(Ref<Derived> other) : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_; }
  T* leak() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

class String : public Object {
 public:
  String(Runtime& runtime, size_t size) : Object(runtime), size_(size) {}
  char* data() { return reinterpret_cast<char*>(this + 1); }
  std::string_view view() { return {data(), size_}; }

 private:
  size_t size_;
};

// A number, or one of the other alternatives in the payload of a NaN.
class Value {
 public:
  Value() = default;  // none: no entry, or the empty set
  explicit Value(bool truth) : bits_(truth ? kTrue : kFalse) {}
  explicit Value(double number)
      : bits_(std::isnan(number) ? kNaN : std::bit_cast<uint64_t>(number)) {}
  template <class T>
  Value(Ref<T> object)
      : bits_(tag_of<T>() | reinterpret_cast<uint64_t>(as_object(object.leak()))) {}

  Value(const Value& other) : bits_(other.bits_) {
    if (is_counted()) object()->retain();
  }
  Value(Value&& other) noexcept : bits_(std::exchange(other.bits_, kNone)) {}
  Value& operator=(Value other) noexcept {
    std::swap(bits_, other.bits_);
    return *this;
  }
  ~Value() {
    if (is_counted()) object()->release();
  }

  bool is(const Value& other) const { return bits_ == other.bits_; }
  bool is_none() const { return bits_ == kNone; }
  bool is_true() const { return bits_ == kTrue; }
  bool is_false() const { return bits_ == kFalse; }
  bool is_number() const { return bits_ < kNone; }
  bool is_string() const { return bits_ >> 48 == kString >> 48; }
  bool is_future() const { return bits_ >> 48 == kFuture >> 48; }
  bool is_a(Object::Type type) const { return is_counted() && object()->type == type; }

  double number() const { return std::bit_cast<double>(bits_); }
  std::string_view string() const { return as<String>().view(); }
  template <class T>
  T& as() const {
    return *static_cast<T*>(object());
  }

 private:
  static constexpr uint64_t kNaN = 0x7FF8ull << 48, kNone = 0xFFF9ull << 48,
                            kFalse = 0xFFFAull << 48, kTrue = 0xFFFBull << 48,
                            kFuture = 0xFFFCull << 48, kString = 0xFFFDull << 48,
                            kObject = 0xFFFEull << 48;

  template <class T>
  static constexpr uint64_t tag_of() {
    return std::is_base_of_v<Future, T> ? kFuture : std::is_same_v<String, T> ? kString : kObject;
  }
  static Object* as_object(Object* object) { return object; }
  bool is_counted() const { return bits_ >= kFuture; }
  Object* object() const { return reinterpret_cast<Object*>(bits_ & ((1ull << 48) - 1)); }

  uint64_t bits_ = kNone;
};

// What the futures of one run share: memory, and the agenda of news to spread.
class Runtime {
 public:
  Runtime() = default;
  Runtime(const Runtime&) = delete;
  ~Runtime();

  // `extra` bytes follow the object.
  template <class T, class... Arguments>
  Ref<T> make_with(size_t extra, Arguments&&... arguments) {
    const size_t size = sizeof(T) + extra;
    const uint8_t size_class = size <= kLargestPooled ? (size + kGrain - 1) / kGrain : 0;
    void* memory = size_class ? allocate(size_class, account) : allocate_large(size);
    T* object = new (memory) T(*this, std::forward<Arguments>(arguments)...);
    object->size_class = size_class;
    return object;
  }
  template <class T, class... Arguments>
  Ref<T> make(Arguments&&... arguments) {
    return make_with<T>(0, std::forward<Arguments>(arguments)...);
  }
  Value string(std::string_view text) {
    Ref<String> string = make_with<String>(text.size(), text.size());
    if (!text.empty()) std::memcpy(string->data(), text.data(), text.size());
    return string;
  }

  static constexpr size_t kGrain = 16, kLargestPooled = 320;

  void hold(Account owner, int64_t change) {
    held_bytes += change;
    if (meter) [[unlikely]] {
      meter->note_held(owner, change);
    }
  }
  void* allocate(uint8_t size_class, Account owner) {
    hold(owner, size_class * kGrain);
    if (!kUsesPool) return ::operator new(size_class * kGrain);
    void* memory = free_[size_class] ? free_[size_class] : carve(size_class);
    free_[size_class] = *static_cast<void**>(memory);
    return memory;
  }
  void deallocate(void* memory, uint8_t size_class, Account owner) {
    hold(owner, -int64_t(size_class * kGrain));
    if (!kUsesPool) return ::operator delete(memory);
    *static_cast<void**>(memory) = free_[size_class];
    free_[size_class] = memory;
  }
  void destroy(Object* object);
  // Moves an object to another account. The object must own no memory outside the pool.
  void transfer(Object& object, Account keeper);

  void announce(Future* future, bool settled);
  void spread_news() {
    if (!agenda_.empty()) work_off_agenda();
  }

  // Keeps work in progress alive that nothing else holds. `slot` belongs to the listener.
  void pin(Listener* listener, size_t* slot);
  void unpin(size_t* slot);
  // Drops all news and pins, when a run is given up.
  void abandon();

  size_t held_bytes = 0;
  std::string lookalike;         // the first text that looked like a number and was none
  std::unique_ptr<Meter> meter;  // only in a metered run
  Account account = 0;           // in a metered run, the transducer on whose behalf work is done

 private:
#if defined(__SANITIZE_ADDRESS__)
  static constexpr bool kUsesPool = false;  // A pool would hide a use after free.
#else
  static constexpr bool kUsesPool = true;
#endif

  void* carve(uint8_t size_class);
  void* allocate_large(size_t size);
  void work_off_agenda();

  void* free_[kLargestPooled / kGrain + 1] = {};
  std::vector<std::unique_ptr<char[]>> blocks_;
  std::vector<std::pair<Future*, bool>> agenda_;
  std::vector<std::pair<Listener*, size_t*>> pinned_;
  std::vector<Object*> to_destroy_;
  int destructors_running_ = 0;
};

inline Object::Object(Runtime& runtime, Type type)
    : runtime(runtime), type(type), account(runtime.account) {}

inline void Object::hold(int64_t change) { runtime.hold(account, change); }

inline void Object::release() {
  if (--references == 0) runtime.destroy(this);
}

}  // namespace spex
