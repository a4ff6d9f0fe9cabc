#include "futures/futures.hpp"

namespace spex {

namespace {

constexpr uint8_t kEdgeClass = (sizeof(Edge) + Runtime::kGrain - 1) / Runtime::kGrain;

void free_edge(Runtime& runtime, Edge& edge) {
  const Account owner = edge.account;
  edge.~Edge();
  runtime.deallocate(&edge, kEdgeClass, owner);
}

// Keeps an edge allocated while its listener is told, whatever the listener does.
class Telling {
 public:
  Telling(Runtime& runtime, Edge& edge) : runtime_(runtime), edge_(&edge) {
    edge.is_being_told = true;
  }
  Telling(Telling&& other) noexcept
      : runtime_(other.runtime_), edge_(std::exchange(other.edge_, nullptr)) {}
  ~Telling() {
    if (!edge_) return;
    edge_->is_being_told = false;
    if (!edge_->listener) free_edge(runtime_, *edge_);
  }
  Edge& edge() const { return *edge_; }

 private:
  Runtime& runtime_;
  Edge* edge_;
};

}  // namespace

Edge& Listener::listen(const Value& source, bool to_progress) {
  Future& future = source.as<Future>();
  Edge* const edge = new (runtime.allocate(kEdgeClass, account)) Edge{
      source, this, nullptr, nullptr, nullptr, first_input, {}, 0, 0, to_progress, false, account};
  if (first_input) first_input->previous_input = edge;
  first_input = edge;
  if (Edge* const first = future.first_listener) {
    edge->next_listener = first;
    edge->previous_listener = std::exchange(first->previous_listener, edge);
    edge->previous_listener->next_listener = edge;
    if (to_progress) future.first_listener = edge;
  } else {
    future.first_listener = edge->next_listener = edge->previous_listener = edge;
  }
  ++future.listener_count;
  return *edge;
}

void Listener::unlink(Edge& edge) {
  (edge.previous_input ? edge.previous_input->next_input : first_input) = edge.next_input;
  if (edge.next_input) edge.next_input->previous_input = edge.previous_input;
  Future& future = edge.source.as<Future>();
  edge.previous_listener->next_listener = edge.next_listener;
  edge.next_listener->previous_listener = edge.previous_listener;
  if (--future.listener_count == 0) {
    future.first_listener = nullptr;
  } else if (future.first_listener == &edge) {
    future.first_listener = edge.next_listener;
  }
  edge.listener = nullptr;
}

void Listener::unlisten(Edge& edge) {
  unlink(edge);
  if (!edge.is_being_told) free_edge(runtime, edge);
}

void Future::tell_listeners() {
  while (first_listener) {
    const Telling telling(runtime, *first_listener);
    const Ref<Listener> listener = telling.edge().listener;
    listener->unlink(telling.edge());
    runtime.account = listener->account;
    listener->hear(telling.edge());
  }
}

void Future::announce_progress() {
  const auto tell = [](const Telling& telling) {
    if (const Ref<Listener> listener = telling.edge().listener) {
      listener->runtime.account = listener->account;
      listener->hear_progress(telling.edge());
    }
  };
  if (!has_followers()) return;
  if (listener_count == 1) return tell(Telling(runtime, *first_listener));
  std::vector<Telling> followers;
  Edge* edge = first_listener;
  for (uint32_t left = listener_count; left > 0 && edge->follows; --left) {
    followers.emplace_back(runtime, *edge);
    edge = edge->next_listener;
  }
  for (const Telling& telling : followers) tell(telling);
}

}  // namespace spex
