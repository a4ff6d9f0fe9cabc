// Futures and their listeners. spex/network/futures.py is the readable twin of this file, and the
// same goes for the other files of this folder and of transducers/.
#pragma once

#include "futures/runtime.hpp"

namespace spex {

// One listener waiting for one future. It is linked into a list of each.
struct Edge {
  Value source;
  Listener* listener;
  Edge *previous_listener, *next_listener;  // a ring
  Edge *previous_input, *next_input;
  Value payload;         // what a fold adds if the source turns out true
  uint64_t ordinal = 0;  // the node that this part comes from
  double seen = 0;       // how much of the source's progress the listener has used
  bool follows = false;  // wants progress too; such edges lead the ring
  bool is_being_told = false;
  Account account = 0;  // the listener's
};

class Listener : public Object {
 public:
  using Object::Object;
  ~Listener() override { unlisten_all(); }

  Edge& listen(const Value& source, bool to_progress = false);
  void unlisten_all() {
    while (first_input) unlisten(*first_input);
  }

  // The source has settled, perhaps to another future. The edge is no longer linked.
  virtual void hear(Edge& edge) = 0;
  // The source has a new bound or new members.
  virtual void hear_progress(Edge&) {}

  Edge* first_input = nullptr;  // the newest

 private:
  friend class Future;
  void unlisten(Edge& edge);
  void unlink(Edge& edge);
};

class Future : public Listener {
 public:
  using Listener::Listener;

  void settle(Value result) {
    settled = true;
    value = std::move(result);
    unlisten_all();
    if (listener_count) runtime.announce(this, true);
  }
  // Gives way to an equal future, unless moving the listeners again and again would cost.
  void merge_into(const Value& twin) {
    if (listener_count <= 64) settle(twin);
  }
  // Whether the caller's one reference is not the only one.
  bool is_wanted() const { return !settled && references > 1; }
  bool has_followers() const { return first_listener && first_listener->follows; }

  // Looks for a twin among the newest listeners.
  template <class Predicate>
  Edge* find_recent(Predicate predicate) const {
    Edge* edge = first_listener;
    for (uint32_t left = std::min(listener_count, 8u); left > 0; --left) {
      edge = edge->previous_listener;
      if (predicate(*edge)) return edge;
    }
    return nullptr;
  }

  void hear(Edge&) override {}
  void tell_listeners();
  virtual void announce_progress();

  Value value;
  Edge* first_listener = nullptr;
  uint32_t listener_count = 0;
  bool settled = false;
};

// A plain value, or a future that is still open. It lasts as long as the argument does.
inline const Value& resolve(const Value& annotation) {
  const Value* value = &annotation;
  while (value->is_future() && value->as<Future>().settled) value = &value->as<Future>().value;
  return *value;
}

inline void resolve_in_place(Value& annotation) {
  if (annotation.is_future() && annotation.as<Future>().settled) annotation = resolve(annotation);
}

// Work that adds to a fold over time. It keeps itself alive while it waits.
class Feeder : public Listener {
 public:
  using Listener::Listener;

 protected:
  void wait(const Value& source, bool to_progress = false) {
    runtime.pin(this, &pin_);
    listen(source, to_progress);
  }
  // The caller must hold a reference.
  void stop_waiting() {
    unlisten_all();
    if (pin_) runtime.unpin(&pin_);
  }

 private:
  size_t pin_ = 0;
};

}  // namespace spex
