#include "results/totals.hpp"

#include "engine/specs.hpp"

namespace spex {

namespace {

struct WaitingTotal final : Object {
  using Object::Object;
  Total total;
};

}  // namespace

void Total::add(const Total& other) {
  if (!other.nodes) return;
  nodes += other.nodes;
  sum.add(other.sum);
  note_extreme(other.least);
  note_extreme(other.greatest);
}

void Total::note_extreme(double number) {
  const bool has_nan = std::isnan(number) || std::isnan(least);
  least = has_nan ? NAN : lesser_of(least, number);
  greatest = has_nan ? NAN : greater_of(greatest, number);
}

template <class Part>
void Totals::Tally::add(const Value& annotation, const Part& part) {
  const Value& condition = resolve(annotation);
  if (condition.is_true()) return decided.add(part);
  if (condition.is_false()) return;
  Edge* edge = condition.as<Future>().find_recent(
      [this](const Edge& each) { return each.listener == this; });
  if (!edge) (edge = &listen(condition))->payload = runtime.make<WaitingTotal>();
  edge->payload.as<WaitingTotal>().total.add(part);
}

void Totals::Tally::hear(Edge& edge) { add(edge.source, edge.payload.as<WaitingTotal>().total); }

Totals::Totals(NodeStream& stream, const TransducerSpec& out, bool is_strict)
    : Transducer(stream, out) {
  reader_spec_.kind = "read";
  reader_spec_.fields = ReadSpec{is_strict ? "strict-number" : "number", ""};
  reader_ = make_transducer(stream, reader_spec_);
}

void Totals::add(const Node& node, const Value& condition) {
  if (node.has_value() || node.is_leaf) return tally_->add(condition, reader_->read(node).number());
  stream.notify_at_end(this, node.depth);  // The reader asks later, and so hears of the end first.
  open_.push_back({condition, reader_->read(node)});
}

void Totals::end(uint32_t) {
  tally_->add(open_.back().condition, resolve(open_.back().number).number());
  open_.pop_back();
}

Total Totals::take() {
  taken_nodes_ = nodes();
  return std::exchange(tally_->decided, {});
}

}  // namespace spex
